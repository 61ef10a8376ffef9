stampede_programs(bench bench)

stampede_programs(example examples)

-- TRUNCATE fires no row trigger. This function runs the statements that its trigger is given.
CREATE FUNCTION :schema.on_truncate() RETURNS trigger LANGUAGE plpgsql SET search_path = :schema, pg_temp AS $$
BEGIN
    EXECUTE TG_ARGV[0];
    RETURN NULL;
END $$;

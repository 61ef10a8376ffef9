-- Makes a trigger function, with this schema's name in place of @schema@. A function that finds its tables through
-- SET search_path, or that asks TG_OP which write it has, pays for that at every write.
CREATE FUNCTION :schema.create_trigger_function(name text, body text) RETURNS void
LANGUAGE plpgsql SET search_path = :schema, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE FUNCTION %I() RETURNS trigger LANGUAGE plpgsql AS %L', name,
                   format('BEGIN %s RETURN NULL; END', replace(body, '@schema@', quote_ident(current_schema))));
END $$;

WITH person AS (SELECT * FROM staff WHERE id = 4242)
SELECT pay FROM person;

-- A self-join of a CTE that stock misestimates
--
-- Readers whose filters stock expects to leave one row, joined by nested loop.
CREATE TABLE scores AS
SELECT i % 4000 AS pupil, 1 + i / 4000 % 2 AS term, 'maths' AS subject,
       abs(hashint4(i) % 100) AS points
FROM generate_series(1, 32000) i;

-- query
WITH marks AS (
    SELECT pupil, term, subject, avg(points) AS mark FROM scores GROUP BY 1, 2, 3
)
SELECT count(*), round(avg(later.mark - earlier.mark), 3)
FROM marks earlier JOIN marks later USING (pupil)
WHERE earlier.term = 1 AND earlier.subject = 'maths'
  AND later.term = 2 AND later.subject = 'maths';

-- expert
SELECT count(*), round(avg(later - earlier), 3)
FROM (SELECT avg(points) FILTER (WHERE term = 1) AS earlier,
             avg(points) FILTER (WHERE term = 2) AS later
      FROM scores WHERE subject = 'maths' GROUP BY pupil) marks
WHERE earlier IS NOT NULL AND later IS NOT NULL;

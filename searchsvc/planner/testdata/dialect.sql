-- Queries over t(a, b, s) and u(a, c), one a line. Planning must change no answer, type or name.
SELECT 1, -1, 1.50, 'it''s', true, NULL, 9223372036854775808, -9223372036854775808, a + 1, a * (b - 2), a // 2, a % 2, -a FROM t
SELECT 1e3, .5, 1_000, x'AB', b'01', e'a\nb', $$q'$$, '', 2 ** 3, 3!, ~1, 1 << 2, @(-1), 1 - -1 /* any names */
SELECT count(*), sum(a), count(DISTINCT a), avg(b) FILTER (WHERE a = 2), coalesce(min(s), 'z') FROM t
SELECT a = 1, a != 1, a IS NULL, a IS NOT NULL, a IN (1, 3), a NOT IN (1, NULL), a BETWEEN 1 AND b, NOT a > 1, a > 1 AND b > 1 OR s = 'x' FROM t
SELECT a IS DISTINCT FROM b, a IS NOT DISTINCT FROM NULL, (a = 1) IS TRUE, 1 < a, a IN [1, 3], a IN [1, NULL], 1 IN (a, b), a AND true FROM t /* any names */
SELECT s LIKE 'x%', s NOT ILIKE 'y', s LIKE '!%' ESCAPE '!', s SIMILAR TO 'x|y', s GLOB '?', s ~* 'y', s ^@ 'x', s || a, s COLLATE nocase = 'y' FROM t /* any names */
SELECT CASE a WHEN 1 THEN 'one' WHEN 2 THEN s END, if(a > 1, b, 0.5), nullif(a, 2), ifnull(a, 0), greatest(a, b), try(s::INT), TRY_CAST(s AS INT) FROM t /* any names */
SELECT 1::DECIMAL(10, 2), [1]::TINYINT[], [1, 2]::INT[2], {'x': 1, 'y z': 'a'}::STRUCT(x DOUBLE, "y z" TEXT), 'a'::ENUM('a', 'b'), MAP {1: 'a'}::MAP(INT, TEXT), 1::UNION(n INT) /* any names */
SELECT '{"a":[1,2]}'::JSON -> 'a' ->> 0, ('{"a":1}'::JSON).a, '5'::DOUBLE, 2.5::BIGINT, 'ab'::VARCHAR(3), '1'::BOOLEAN, 1::DOUBLE PRECISION, '12:00'::TIME /* any names */
SELECT [1, 2, 3][2], [1, 2, 3][2:], [1, 2, 3][:2], [1, 2, 3][1:3:2], 'abc'[2], 'abc'[2:3], ARRAY[a, b], [], (a, b), {'k': a}.k, struct_pack(a, n := b), MAP {'k': a}['k'] FROM t /* any names */
SELECT list_transform([1, 2], lambda x, i: x + i + a), [x * 2 FOR x IN [a, b] IF x > 1], list_reduce([1, 2], lambda x, y: x + y), list_transform([[1]], lambda x: list_filter(x, lambda x: x > 0)) FROM t /* any names */
SELECT s.upper(), t.s.upper().lower(), main.lower(s), substring(s FROM 1 FOR 1), position('x' IN s), trim(BOTH 'x' FROM s), t, #2 FROM t /* any names */
SELECT INTERVAL 5 MINUTE, INTERVAL '1 day 2 hours', INTERVAL '90 seconds', INTERVAL (a) HOUR, INTERVAL 1.5 SECOND, INTERVAL 1 MONTH, INTERVAL 2 WEEK, INTERVAL 3 DAY FROM t /* any names */
SELECT DATE '2027-01-02' + INTERVAL 1 DAY, DATE '2027-01-02' + 1, TIMESTAMP '2027-01-02 03:04:05.678' - INTERVAL 90 MINUTE, TIMESTAMPTZ '2027-01-02 03:04:05+01' + INTERVAL 1 MONTH /* any names */
SELECT date_trunc('week', TIMESTAMP '2027-01-02 03:04'), date_trunc('hour', TIMESTAMPTZ '2027-01-02 03:04'), extract(year FROM DATE '2027-01-02'), TIMESTAMP '2027-01-02' AT TIME ZONE 'Asia/Tokyo', TIMESTAMP '2027-01-02 03:04'::DATE /* any names */
SELECT TIMESTAMP '2027-01-02' < DATE '2027-01-03', TIMESTAMP '2027-01-02' = '2027-01-02', 'infinity'::TIMESTAMP > TIMESTAMP '2027-01-02', time_bucket(INTERVAL 7 MINUTE, TIMESTAMP '2027-01-02'), strftime(DATE '2027-01-02', '%Y') /* any names */
SELECT * FROM t
FROM t SELECT t.*, a AS "A b"
SELECT * EXCLUDE (b) REPLACE (a + 1 AS a) RENAME (s AS z) FROM t
SELECT * EXCLUDE (u.a) FROM t, u
SELECT COLUMNS('[ab]') + 1, COLUMNS(['s']), COLUMNS(* EXCLUDE (a, b)), COLUMNS('(a)') AS "x_\1", * LIKE 's%' FROM t WHERE COLUMNS('[ab]') > 0
SELECT max(COLUMNS(*)) FROM t
SELECT coalesce(*COLUMNS('[ab]')) AS first FROM t
SELECT * FROM (SELECT a, a, a + 1 FROM t)
SELECT a + 1 AS x, x * 2 AS y FROM t WHERE y > 4
SELECT a + 1 AS a FROM t WHERE a = 1
SELECT list(x) AS l FROM (SELECT -a AS a, b AS x FROM t ORDER BY a, x DESC NULLS FIRST)
SELECT list(x) AS l FROM (SELECT -a AS a, b AS x FROM t ORDER BY a + 0, 2)
SELECT * FROM t ORDER BY ALL DESC LIMIT 2 OFFSET 1
SELECT * FROM t ORDER BY b LIMIT 50%
SELECT * FROM t ORDER BY b LIMIT (SELECT 1)
SELECT * FROM t ORDER BY b LIMIT 1 + 1
SELECT * FROM t ORDER BY b LIMIT ALL OFFSET 3
SELECT DISTINCT a FROM t
SELECT DISTINCT 1 AS one FROM t WHERE a > 5
SELECT DISTINCT a FROM t ORDER BY b
SELECT DISTINCT ON (a) a, b FROM t ORDER BY a, b DESC
SELECT count(*) FROM (SELECT DISTINCT a, s FROM t)
SELECT a, sum(b) AS total FROM t GROUP BY 1 HAVING total > 10 ORDER BY count(*)
SELECT a + 1 AS x, sum(b) AS b FROM t GROUP BY x HAVING b > 10
SELECT a // 2 AS a, count(*) FROM t GROUP BY a // 2 ORDER BY a // 2
SELECT a, 5 AS five, count(*) FROM t GROUP BY ALL
SELECT 5 AS five, count(*) FROM t WHERE a > 5 GROUP BY five
SELECT 1 AS one FROM t GROUP BY ()
SELECT count(*) FROM (SELECT sum(a) FROM t)
SELECT a, s, count(*), grouping(a, s) AS g FROM t GROUP BY CUBE (a, s)
SELECT a, s, count(*) FROM t GROUP BY GROUPING SETS ((a), (s), ())
SELECT string_agg(s, '-' ORDER BY b DESC), list(DISTINCT a ORDER BY a), percentile_cont(0.25) WITHIN GROUP (ORDER BY b DESC), mode() WITHIN GROUP (ORDER BY a), quantile_cont(b, [0.5]), arg_max(s, b), max(a, 2), count(t.*) FROM t /* any names */
SELECT b, row_number() OVER w, rank() OVER (ORDER BY a), sum(b) OVER (PARTITION BY a), count(*) OVER (), lag(b, 1, 0) OVER w, last_value(s IGNORE NULLS) OVER w FROM t WINDOW w AS (ORDER BY b) /* any names */
SELECT b, sum(a) OVER (ORDER BY b ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), sum(b) OVER (ORDER BY b RANGE 10 PRECEDING), count(DISTINCT s) FILTER (b > 10) OVER (ORDER BY a GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING), list(b ORDER BY b DESC) OVER () FROM t /* any names */
SELECT b, sum(b) OVER (ORDER BY a ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES) AS x, sum(b) OVER (ORDER BY b ROWS UNBOUNDED PRECEDING) AS y FROM t
SELECT a, sum(sum(b)) OVER (ORDER BY a) AS running FROM t GROUP BY a
SELECT b, row_number() OVER (PARTITION BY a ORDER BY b) AS n FROM t QUALIFY n = 1
SELECT * FROM t JOIN u USING (a)
SELECT * FROM t RIGHT JOIN u USING (a)
SELECT a, t.a, u.a FROM t FULL JOIN u USING (a)
SELECT * FROM t NATURAL LEFT JOIN u
SELECT * FROM t SEMI JOIN u ON t.a = u.a
SELECT * FROM t ANTI JOIN u USING (a)
SELECT * FROM t POSITIONAL JOIN u
SELECT * FROM t ASOF JOIN u USING (a)
SELECT * FROM t ASOF LEFT JOIN u ON t.a <= u.a
SELECT * FROM t, u JOIN u AS v ON u.a < v.a LEFT JOIN t AS w ON false
SELECT x.* FROM (t JOIN u USING (a)) x
SELECT * FROM t, LATERAL (SELECT a + 1 AS d) l, unnest([a, b]) v(n), range(a) r(i)
SELECT * FROM range(2), generate_series(1, 2) g, unnest(['a']) WITH ORDINALITY, json_each('{"a":1}')
SELECT * FROM generate_series(TIMESTAMP '2027-01-02', TIMESTAMP '2027-01-03', INTERVAL 12 HOUR)
SELECT unnest([a, b]) AS n, s FROM t ORDER BY n
SELECT count(*) FROM (SELECT unnest([a, b]) FROM t)
SELECT unnest({'p': a, 'q': b}), s FROM t
SELECT p, x.q, s FROM (SELECT s, unnest([{'p': a, 'q': b}], recursive := true) FROM t) x
SELECT * FROM (SELECT s, unnest({'p': a, 'q': b}) FROM t)
SELECT (SELECT max(c) FROM u WHERE u.a <= t.a) AS m, EXISTS (FROM u WHERE u.a = t.a) AS e, a IN (SELECT a FROM u) AS i, a > ALL (SELECT a FROM u) AS g, a = ANY ([1]) AS y, (a, b) IN (SELECT 1, 10) AS r FROM t
SELECT ARRAY(SELECT a FROM u ORDER BY a DESC) AS l
SELECT a, (SELECT count(*) + t.a FROM u) AS n, count(*) FROM t GROUP BY a
SELECT a FROM t UNION SELECT c FROM u ORDER BY c LIMIT 3
SELECT a FROM t UNION ALL SELECT a FROM u EXCEPT ALL SELECT 2 INTERSECT SELECT 2
(SELECT a FROM t ORDER BY a LIMIT 1) UNION ALL (SELECT 'z')
SELECT * FROM t UNION ALL BY NAME SELECT * FROM u
VALUES (1, 'a'), (2.5, NULL)
SELECT * FROM t TABLESAMPLE 100 PERCENT (bernoulli), u USING SAMPLE 100 ROWS
SELECT * FROM t USING SAMPLE reservoir(2 ROWS) REPEATABLE (7)
SELECT * FROM t PIVOT (sum(b) FOR s IN ('x', 'y' AS why))
SELECT * FROM t PIVOT (sum(b) AS total, count(*) AS n FOR a IN (1, 2) GROUP BY s)
SELECT * FROM t UNPIVOT (v FOR n IN (a, b AS bee))
SELECT * FROM t UNPIVOT INCLUDE NULLS (v FOR n IN (COLUMNS('[ab]')))
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 4) SELECT * FROM r
WITH RECURSIVE plain AS (SELECT 1 AS n UNION SELECT 2), r AS (SELECT n FROM plain UNION SELECT n % 3 + 1 FROM r) SELECT * FROM r
WITH logs AS (SELECT 1 AS n), m AS MATERIALIZED (SELECT n + 1 AS n FROM logs) SELECT * FROM m, (WITH m AS (SELECT 5 AS k) FROM m)
WITH r AS (SELECT random() AS x) SELECT a.x = b.x AS same FROM r a, r b
DESCRIBE SELECT 1 AS a, 'x' AS "b c"
SUMMARIZE SELECT 1 AS a

MATCH (d:`biolink:Disease`)<-[:`biolink:treats`]-(c), (c)--(g) RETURN d.name, g.`gene set`
MATCH (set:GeneSet)-[:CREATED_BY]->(load) WHERE set.create = 'DELETE' RETURN set.name, load.offset AS count
MATCH (n:(Gene|Protein)&!Obsolete)-[r:!(A|B)]->(m:%) WHERE m:Gene|Protein RETURN n, r
MATCH (n IS Gene WHERE n.size > 1)-[r IS BINDS WHERE r.score<-1]-(m) RETURN m
MATCH p = (a:Gene)((x)-[r:BINDS]->(y) WHERE x.size < y.size){1,3}(b) RETURN p, r
MATCH (a)-[:IS_A]->+(b)<-[:IS_A]-{,2}(c)--*(d) RETURN d
MATCH p = SHORTEST 2 GROUPS (a)-[:A]-+(b) RETURN p
MATCH p = ALL SHORTEST (a)-->{1,4}(b) RETURN length(p)
MATCH (a), (b), p = allShortestPaths((a)-[*..4]-(b)) RETURN [n IN nodes(p) WHERE n:Gene | n.name] AS genes
MATCH (a), (b) RETURN shortestPath((a)-[*]-(b)) AS p
MATCH (n) CALL (n) { MATCH (n)-->(m) RETURN count(m) AS degree } RETURN n, degree
MATCH (n) OPTIONAL CALL (*) { MATCH (n)-->(m) RETURN m UNION ALL MATCH (n)<--(m) RETURN m } RETURN m
CALL () { MATCH (n) RETURN n LIMIT 1 } WITH *, 1 AS one RETURN *, 2 AS two
MATCH (n) WHERE COUNT { (n)-->(m), (m)-->(n) WHERE m.size > 1 } > 2 AND NOT (n)-[:A]->() RETURN n
MATCH (n) RETURN COLLECT { MATCH (n)-->(m) RETURN m.name } AS names, exists((n)<--()) AS reached
MATCH (n) WHERE NOT (n:Gene OR (n)-->()) AND (n.a - 1) - (n.b) > 0 RETURN n {.name, .*, size: n.a, n}
MATCH (n) RETURN [p = (n)-[:A*1..2]->(m) WHERE m.end IS NOT NULL | m.index][0..2] AS found
UNWIND range(1, 1_000) AS n RETURN reduce(total = 0, x IN [n, 0x1F, .5e-3] | total + x) AS all
WITH 1 AS n RETURN CASE n WHEN 1, 2 THEN 'few' WHEN > 9 THEN 'many' ELSE 'a' || "b" END AS size
MATCH (n) WHERE n.a IS :: LIST<INTEGER NOT NULL> AND n.b IS NOT TYPED STRING AND n.c IS NFC NORMALIZED RETURN n
MATCH (n) WHERE any(x IN n.names WHERE x STARTS WITH 'it\'s' XOR x =~ '(?i)a.*') RETURN trim(BOTH 'x' FROM n.a)
MATCH (n:Gene) USING INDEX n:Gene(name) WHERE n.name = $name RETURN n ORDER BY n.a DESC, n.b SKIP 1 LIMIT $most
MATCH (n) /* SET */ RETURN apoc.coll.toSet(collect(DISTINCT n.a)) AS a, date.truncate('year', date()).year AS b
CALL db.labels() YIELD label AS name WHERE name <> 'x' RETURN name

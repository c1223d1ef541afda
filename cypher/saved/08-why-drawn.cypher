// Draw why $other is an answer for $item
MATCH path = (:Item {id: $item})-[:SUBSTITUTE|COMPLEMENT]->(:Item {id: $other}) RETURN path
UNION ALL
MATCH (:Item {id: $item})-[a:SUBSTITUTE|COMPLEMENT]->(:Item {id: $other})
WITH a.rank AS rank, CASE type(a) WHEN 'SUBSTITUTE' THEN 'substitutes' ELSE 'complements' END AS kind
MATCH path = ()-[s:EXPLAINS {query: $item}]->() WHERE s.kind = kind AND rank IN s.ranks
RETURN path

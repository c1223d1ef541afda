// Complements for $item
MATCH (:Item {id: $item})-[a:COMPLEMENT]->(b)
RETURN a.rank AS rank, b.id AS id, b.title AS title, a.score AS score, a.basis AS basis, a.because AS because
ORDER BY rank

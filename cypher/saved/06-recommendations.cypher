// Recommendations for $user
MATCH (:User {id: $user})-[a:RECOMMENDED]->(b)
RETURN a.rank AS rank, b.id AS id, b.title AS title, a.score AS score, a.basis AS basis, a.because AS because
ORDER BY rank

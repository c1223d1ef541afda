// Draw the recommendations for $user, with their paths
MATCH path = (:User {id: $user})-[:RECOMMENDED]->() RETURN path
UNION ALL
MATCH path = ()-[:EXPLAINS {query: $user, kind: 'recommendations'}]->() RETURN path

// Find items whose titles hold $words
WITH [word IN split($words, ' ') WHERE word <> '' | replace(replace(word, '\\', '\\\\'), '"', '\\"')] AS words
CALL db.index.fulltext.queryNodes('kinpath_titles', reduce(text = '', word IN words | text + ' +"' + word + '"'))
YIELD node, score
RETURN node.id AS id, node.title AS title, node.price AS price ORDER BY score DESC, id LIMIT $limit

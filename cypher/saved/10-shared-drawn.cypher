// Draw the attributes that $item and $other share
MATCH path = (:Item {id: $item})-[:!EXPLAINS]->(:!Item)<-[:!EXPLAINS]-(:Item {id: $other})
RETURN path

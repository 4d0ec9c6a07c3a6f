CREATE TABLE people (id int, Name text);
INSERT INTO people VALUES (1, 'a;\n<b> & "c"'), (2, NULL), (3, 'NULL'), (4, '');
SELECT id FROM people WHERE id < 3; -- the end

[(body) (rules) (list) (parentheses) (arguments) (parameters)] @indent
["}" "]" ")"] @outdent

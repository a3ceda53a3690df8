[(body) (rules) (list) (parentheses) (arguments) (parameters)] @fold

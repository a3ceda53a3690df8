; For nvim-treesitter's indentexpr.
[(body) (rules) (list) (parentheses) (arguments) (parameters)] @indent.begin
["}" "]" ")"] @indent.branch @indent.end
(comment) @indent.auto

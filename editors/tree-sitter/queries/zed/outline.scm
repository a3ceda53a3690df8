(source_file (let "let" @context name: (_) @name) @item)
(param "param" @context name: (_) @name) @item
(function_definition "fn" @context name: (_) @name) @item
(node_definition "node" @context name: (_) @name) @item
(node kind: (_) @name) @item

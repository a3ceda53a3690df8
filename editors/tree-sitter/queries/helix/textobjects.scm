(function_definition (body) @function.inside) @function.around
(function_definition value: (_) @function.inside) @function.around
(function (body) @function.inside) @function.around
(node_definition (body) @class.inside) @class.around
(node (body) @class.inside) @class.around
(parameters (parameter) @parameter.inside @parameter.around)
(arguments (_) @parameter.inside @parameter.around)
(property value: (_) @entry.inside) @entry.around
(comment) @comment.inside
(comment)+ @comment.around

; Made from highlights.scm.in by `make generated`. The captures are Neovim's, and install.py renames them for Helix and
; Zed. Of two patterns for one node, the later wins.

(identifier) @variable
(kind) @type
(attribute) @attribute
(comment) @comment
(number) @number
(color) @string.special
(string) @string
(escape) @string.escape
(boolean) @boolean
(nil) @constant.builtin

["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," ";" ":" "."] @punctuation.delimiter
["=" "<" ">" "*" "∗"] @operator
(unary operator: _ @operator)
(binary operator: _ @operator)

["let" "param" "node" "keys" "via" "lsystem" "axiom" "ignore" "module"] @keyword
"fn" @keyword.function
["import" "as"] @keyword.import
["if" "else"] @keyword.conditional
["for" "in"] @keyword.repeat
["and" "or" "not"] @keyword.operator

((identifier) @constant.builtin
  (#any-of? @constant.builtin "pi" "tau" "time"))
((kind) @type.builtin
  (#any-of? @type.builtin "Aim" "Body" "Box" "Camera" "Canvas" "Capsule" "Cloth" "Collider" "Cone" "Cylinder" "Disc" "Extrude" "Film" "Group" "Implicit" "Impostor" "Instances" "Joint" "Lamp" "Lathe" "Link" "Lod" "Material" "Mesh" "Model" "Morph" "Overlay" "Particles" "Physics" "Plane" "Points" "Reach" "Rect" "Rig" "Sky" "Smoke" "Sphere" "Sun" "Surface" "Text" "Torus" "Tube" "Turtle" "Volume"))

(member name: (identifier) @variable.member)
(property key: (identifier) @property)
(parameter name: (identifier) @variable.parameter)
(named_argument name: (identifier) @variable.parameter)
(import name: (identifier) @module)
(node module: (identifier) @module)

(function_definition name: (identifier) @function)
(call function: (identifier) @function)
(call function: (member name: (identifier) @function))
(binary operator: "|>" right: (identifier) @function)
([(call function: (identifier) @function.builtin)
  (binary operator: "|>" right: (identifier) @function.builtin)
  (property easing: (identifier) @function.builtin)]
  (#any-of? @function.builtin "abs" "acos" "angle_between" "anticipate" "asin" "assert" "at" "atan" "atan2" "axis_angle" "bend" "bezier_ease" "blackbody" "blend" "bounce" "bounds" "cdiv" "ceil" "cells" "clamp" "cmul" "conjugate" "cos" "count" "cross" "curl" "daylight" "degrees" "derive" "distance" "dot" "ease_in" "ease_in_out" "ease_out" "elastic" "environment" "euler" "exp" "fbm" "fields" "filter" "fit_skeleton" "flatten" "floor" "fold" "format" "fract" "from_to" "gaussian" "has" "hold" "hsv" "image" "image_alpha" "image_size" "impacts" "inverse" "is_signal" "iterate" "join" "key_times" "lattice" "layer" "len" "length" "lerp" "load_markers" "load_motion" "load_skeleton" "locate" "lock_feet" "log" "log2" "look_rotation" "loop" "luminance" "map" "matrix" "max" "min" "near" "noise" "normalize" "orbit" "overshoot" "path" "per_frame" "perlin" "pick" "points" "polar" "pow" "print" "quat" "radians" "random" "random3" "range" "rate_of" "raycast" "reduce_keys" "reflect" "refract" "remap" "retarget" "reverse" "rgb" "ridged" "rotate_x" "rotate_y" "rotate_z" "round" "sign" "simulate" "sin" "slerp" "slice" "smooth_motion" "smoothstep" "sort" "spring" "sqrt" "squash" "step" "str" "sum" "sunlight" "tan" "taper" "to_axis_angle" "to_euler" "transform" "trim" "turbulence" "twist" "type" "wiggle" "zip"))

(symbol) @constructor
(label) @label
(arrow) @keyword.operator
(continuation) @punctuation.special

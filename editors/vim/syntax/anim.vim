" Highlighting for .anim scripts. editors/generate.py makes anim.vim from anim.vim.in: edit that one.
if exists('b:current_syntax')
  finish
endif
let s:cpo = &cpo
set cpo&vim
scriptencoding utf-8

syntax case match
syntax iskeyword @,48-57,_
" Only the text above a line says whether it is a rule.
syntax sync fromstart

" Of two items that start in one place the later wins. Words are matches, not keywords, so that `length:` can be a
" property and `lsystem {` can start a region.
function! s:Words(group, words, after) abort
  execute 'syntax match' a:group '"\<\%([^.]\.\)\@2<!\%(' . join(split(a:words), '\|') . '\)\>' . a:after . '"'
endfunction

syntax match animOperator "|>\|\.\.\|[-+*/%^<>=]\|!="
syntax match animKind "\<_\=\u\l\w*"
call s:Words('animBuiltinKind', 'Aim Body Box Camera Canvas Capsule Cloth Collider Cone Cylinder Disc Extrude Film Group Implicit Impostor Instances Joint Lamp Lathe Link Lod Material Mesh Model Morph Overlay Particles Physics Plane Points Reach Rect Rig Sky Smoke Sphere Sun Surface Text Torus Tube Turtle Volume', '')
call s:Words('animBuiltin', 'abs acos angle_between anticipate asin assert at atan atan2 axis_angle bend bezier_ease blackbody blend bounce bounds cdiv ceil cells clamp cmul conjugate cos count cross curl daylight degrees derive distance dot ease_in ease_in_out ease_out elastic environment euler exp fbm fields filter fit_skeleton flatten floor fold format fract from_to gaussian has hold hsv image image_alpha image_size impacts inverse is_signal iterate join key_times lattice layer len length lerp load_markers load_motion load_skeleton locate lock_feet log log2 look_rotation loop luminance map matrix max min near noise normalize orbit overshoot path per_frame perlin pick points polar pow print quat radians random random3 range rate_of raycast reduce_keys reflect refract remap retarget reverse rgb ridged rotate_x rotate_y rotate_z round sign simulate sin slerp slice smooth_motion smoothstep sort spring sqrt squash step str sum sunlight tan taper to_axis_angle to_euler transform trim turbulence twist type wiggle zip rand', '\ze\s*(')
call s:Words('animConstant', 'pi tau time', '')
syntax match animField "\<\h\w*\ze\s*:"
call s:Words('animProperty', 'albedo align anchor angle anisotropy aperture axis bend between bounce bounces bump buoyancy burst chain clamp clip closed collide color colors cone count damping deform delay denoise density depth detail direction displace distance distances divisions drag duration emission ends exposure faces fade file filter focus font force forward fov fps friction from gravity height holes intensity ior joint layers length life like limits look_at mass material metallic morphs motion motor name normals on opacity ortho palette phases pin pivot point points pole position profile radius rate reach release renderer resolution rotate rotation roughness round samples scale scaling seed self_collide shutter sides size skeleton skinning smooth softness source spacing specular spin start steps stiffness stop strength stretch subdivide system taper target text thickness tint tip tolerance tonemap transform translate translucency transmission transparent tropism type unlit up uvs valign variant velocity visible vorticity weight weights width wind', '\ze\s*:')
call s:Words('animKeyword', 'and as else false fn for if import in keys let lsystem nil node not or param true via', '')
syntax keyword animBoolean true false nil
syntax keyword animKeyword fn nextgroup=animFunction skipwhite
syntax keyword animKeyword let param nextgroup=animVariable skipwhite
syntax match animFunction "\h\w*" contained
syntax match animVariable "\h\w*" contained
syntax match animUnknownAttribute "@\h\w*"
syntax match animAttribute "@\%(age\|color\|deformed\|dir\|edge\|front\|index\|life\|normal\|pixel\|pos\|uv\|velocity\|view\|world\)\>"
syntax match animNumber "\%(\<\d\+\%(\.\d\+\)\=\|\.\d\+\)\%([eE][-+]\=\d\+\)\=s\=\>"
syntax region animString start=+"+ skip=+\\.+ end=+"\|$+ contains=animEscape
syntax match animEscape +\\[nt"\\]+ contained
syntax match animComment "#.*" contains=animTodo,@Spell
syntax keyword animTodo TODO FIXME XXX contained
syntax match animColor "#\%(\x\{6}\|\x\{3}\)\%(\w\|[À-ỿ]\)\@!"

syntax cluster animCode contains=animOperator,animKind,animBuiltinKind,animBuiltin,animConstant,animField,animProperty
syntax cluster animCode add=animKeyword,animBoolean,animUnknownAttribute,animAttribute,animNumber,animString
syntax cluster animCode add=animComment,animColor,animRules

" L-system rules. Every character is a module until something below says otherwise.
let s:arrow = '\%([-−–]\{1,2}>\|=>\|[→⟶⇒]\)'
let s:dots = '\%(\.\.\.\|…\)\ze\%(\s*$\|\s\+#(\@!\)'
let s:rule_start = '\%(\%(^\|;\|\<lsystem\s*{\)\s*\)\@80<='
" The end of a line, unless it has `...`.
let s:line_end = '$\%(\%(\.\.\.\|…\)\%(\s*\|\s\+#.*\)\)\@<!'
" A brace that touches a module is a module; one that touches a weight closes the rules.
let s:close = '}\%(\%(^\|[ \t;]\|\<lsystem\s*{\|' . s:arrow . '[^;:]*:[^;]*\)}\)\@<='

execute 'syntax region animRules matchgroup=animKeyword start="\<lsystem\ze\%(\_s\|#.*\n\)*{"'
      \ 'matchgroup=animRulesBrace end="' . s:close . '" contains=@animRule,animRulesBrace'
syntax cluster animRule contains=animModule,animPolygon,animArguments,animFormula,animArrow,animRuleComment
syntax cluster animRule add=animRuleKeyword,animLabel,animContinuation
syntax match animModule '[^ \t(),;="]' contained
execute 'syntax region animPolygon matchgroup=animModule start="{" end="}"'
      \ 'matchgroup=NONE end="\ze;" end="\ze' . s:arrow . '" end="' . s:line_end . '" contained contains=@animRule'
syntax match animRulesBrace "{\%(\%(\<lsystem\s*\|\<lsystem\s*\%(#.*\)\=\n\s*\){\)\@<=" contained
syntax region animArguments start="(" end=")" end="\ze[;}]" contained contains=@animCode,animArguments,animBody
      \ ,animContinuation
syntax region animBody start="{" end="}" contained contains=@animCode,animBody
execute 'syntax region animFormula matchgroup=animArrow start=":" end="' . s:arrow . '"'
      \ 'matchgroup=NONE end="\ze[;}]" end="' . s:line_end . '" contained contains=@animCode,animContinuation'
execute 'syntax match animArrow "' . s:arrow . '\|[<>]" contained'
execute 'syntax match animContinuation "' . s:dots . '" contained'
syntax match animRuleComment "[^ \t;]\@1<!#(\@!.*" contained contains=animTodo,@Spell
execute 'syntax match animLabel "' . s:rule_start . '\%(\h\+[0-9₀-₉]\+\|p\)\s*:" contained'
execute 'syntax match animRuleKeyword "' . s:rule_start . '\%(\%(axiom\|#\=ignore\|module\)\>\%(\s*:\)\=\|ω\s*:\)" contained'

highlight default link animKeyword Statement
highlight default link animRuleKeyword animKeyword
highlight default link animBoolean Boolean
highlight default link animKind Type
highlight default link animBuiltinKind animKind
highlight default link animFunction Function
highlight default link animBuiltin Function
highlight default link animConstant Constant
highlight default link animField Identifier
highlight default link animProperty animField
highlight default link animAttribute PreProc
highlight default link animNumber Number
highlight default link animColor Special
highlight default link animString String
highlight default link animEscape SpecialChar
highlight default link animComment Comment
highlight default link animRuleComment animComment
highlight default link animTodo Todo
highlight default link animOperator Operator
highlight default link animModule Special
highlight default link animArrow Statement
highlight default link animContinuation animArrow
highlight default link animLabel Label

let b:current_syntax = 'anim'
delfunction s:Words
let &cpo = s:cpo
unlet s:cpo s:arrow s:dots s:rule_start s:line_end s:close

" Buffer settings for .anim scripts.
if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

" A comment leader needs its blank, or a line that starts with a colour would count as a comment.
setlocal comments=b:# commentstring=#\ %s formatoptions-=t formatoptions+=croql
setlocal expandtab shiftwidth=2 softtabstop=2 suffixesadd=.anim
let &l:include = '^\s*import\s'
let &l:define = '^\s*\%(let\|param\|fn\|node\)\s'

let b:undo_ftplugin = 'setlocal comments< commentstring< formatoptions< expandtab< shiftwidth< softtabstop<'
let b:undo_ftplugin .= ' suffixesadd< include< define<'

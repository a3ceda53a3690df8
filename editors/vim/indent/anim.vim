" Indentation for .anim scripts, as `anim fmt` lays them out. It reads the text itself, not the highlighting, so it
" also works with `:syntax off` or tree-sitter.
if exists('b:did_indent')
  finish
endif
let b:did_indent = 1
scriptencoding utf-8
let s:cpo = &cpo
set cpo&vim

setlocal autoindent indentexpr=AnimIndent(v:lnum)
let &l:indentkeys = '0{,0},0),0],!^F,o,O,0=else,0=via ,0=and ,0=or ,0=|>,0+,0<*>,0/,0=- '
let b:undo_indent = 'setlocal autoindent< indentexpr< indentkeys< | unlet! b:anim_indent'

let s:code_token = '"\%(\\.\|[^"\\]\)*"\=\|#\%(\%(\x\{6}\|\x\{3}\)\>\)\@!.*\|[][(){},;]\|\<\%(\%(else\s\+\)\=if\|for\)\>'
let s:rule_token = '[^ \t;]\@1<!#\%((\|ignore\>\)\@!.*\|[][({};]\|[-=]>\|[→⟶⇒]'
let s:comment = '^\s*#\%(\%(\x\{6}\|\x\{3}\)\>\|(\|ignore\>\)\@!'
let s:unfinished = '\C\%([-+*/%^<>=:]\|\.\.\|\<\%(else\|via\|in\|and\|or\|not\)\)$'
let s:goes_on = '\C^\%(\%(else\|via\|and\|or\)\>\||>\|[+*/]\|-\s\)'
let s:wants_brace = '\C\<\%(_\=\u\l\w*\|keys\|lsystem\|else\)$'

" An open bracket, or the file. `outer` is the indentation of its closer and `inner` of its items; `line` of its latest
" line, `item` of the line where its latest item starts, `header` of an `if` or `for` that lacks its body (or -1), and
" `branch` of an `else`. `polygons` and `branches` count the open `{` and `[` of a rule.
function! s:Level(opener, outer, inner) abort
  return {'opener': a:opener, 'outer': a:outer, 'inner': a:inner, 'line': a:outer, 'item': a:outer, 'header': -1,
        \ 'branch': a:inner, 'polygons': 0, 'branches': 0}
endfunction

function! s:StartsItem(level, last, text) abort
  if a:level.opener ==# 'rules'
    return a:last !~# '\%(\.\.\.\|…\)$'
  elseif a:last =~# '^$\|[[({,;]$'
    return 1
  endif
  return a:level.opener ==# '{' && a:last !~# s:unfinished && a:text !~# s:goes_on
        \ && !(a:text[0] ==# '{' && (a:level.header >= 0 || a:last =~# s:wants_brace))
endfunction

function! s:StartItem(level) abort
  call extend(a:level, {'item': a:level.line, 'polygons': 0, 'branches': 0})
endfunction

" Opens the bracket that stands between `before` and `after`.
function! s:Open(state, token, before, after) abort
  let level = a:state.levels[-1]
  let [outer, code] = [level.line, trim(a:before) ==# '' ? a:state.last : trim(a:before)]
  if a:token ==# '{' && level.header >= 0 && code !~# s:wants_brace && code !~# s:unfinished
    let [outer, level.header] = [level.header, -1]
  endif
  let aligns = a:token !=# '{' && a:after =~# '\S' && a:after !~# s:comment
  call add(a:state.levels, s:Level(a:token ==# '{' && code =~# '\<lsystem$' ? 'rules' : a:token, outer,
        \ aligns ? strdisplaywidth(a:before) + 1 : outer + shiftwidth()))
endfunction

function! s:Scan(state, lnum) abort
  let [text, levels, at] = [getline(a:lnum), a:state.levels, 0]
  if text !~# '\S' || text =~# s:comment
    return
  endif
  let levels[-1].line = indent(a:lnum)
  if s:StartsItem(levels[-1], a:state.last, trim(text))
    call s:StartItem(levels[-1])
  endif
  while 1
    let level = levels[-1]
    let rules = level.opener ==# 'rules'
    let [token, start, at] = matchstrpos(text, '\%#=1\C' . (rules ? s:rule_token : s:code_token), at, 1)
    let before = start < 0 ? text : strpart(text, 0, start)
    if start < 0 || token[0] ==# '#'
      break
    elseif rules && token =~# '[][]'
      let level.branches = max([0, level.branches + (token ==# '[' ? 1 : -1)])
    elseif rules && token ==# '{'
      let level.polygons += 1
    elseif rules && token ==# '}' && (level.polygons || before !~# '\%(^\|[ \t;{]\|[>→][^;:]*:[^;]*\)$')
      let level.polygons = max([0, level.polygons - 1])
    elseif token =~# '^[[({]'
      call s:Open(a:state, token, before, strpart(text, at))
    elseif token =~# '^[])}]' && len(levels) > 1
      call remove(levels, -1)
    elseif token =~# '^[,;]'
      call s:StartItem(level)
    elseif token =~# '^\a'
      let level.header = level.line
      if token ==# 'if'
        let level.branch = level.line + (before =~# '\S' ? shiftwidth() : 0)
      endif
    elseif rules
      let level.polygons = 0
    endif
  endwhile
  let a:state.last = trim(before)
endfunction

" The state above a line, read from the last top-level item. It goes on from the previous call's while that text stands.
function! s:State(lnum) abort
  call cursor(a:lnum, 1)
  let first = max([1, search('\C^\%(\%(let\|param\|fn\|node\|import\|for\)\>\|\u\l\w*\s*{\)', 'bnW')])
  let [lines, state] = [getline(first, a:lnum - 1), get(b:, 'anim_indent', {'lines': []})]
  if empty(state.lines) || state.step != shiftwidth() || state.lines !=# lines[: len(state.lines) - 1]
    let state = {'levels': [s:Level('{', 0, 0)], 'last': '', 'lines': [], 'step': shiftwidth()}
  endif
  for lnum in range(first + len(state.lines), a:lnum - 1)
    call s:Scan(state, lnum)
  endfor
  let [state.lines, b:anim_indent] = [lines, state]
  return state
endfunction

function! AnimIndent(lnum) abort
  let state = s:State(a:lnum)
  " A comment is indented for the code below it.
  let below = a:lnum
  while getline(below) =~# s:comment
    let below += 1
  endwhile
  let [level, text, step] = [state.levels[-1], trim(getline(below)), shiftwidth()]
  let [rules, starts_item] = [level.opener ==# 'rules', s:StartsItem(level, state.last, text)]
  if rules ? text[0] ==# '}' && (starts_item || !level.polygons) : text =~# '^[])}]'
    return below == a:lnum ? level.outer : level.inner
  elseif starts_item
    return level.inner
  elseif text =~# '^else\>'
    return level.branch
  elseif !rules && text[0] ==# '{' && state.last !~# s:unfinished
    return level.header >= 0 ? level.header : level.line
  endif
  return level.header >= 0 ? level.header + 2 * step : level.item + step * (1 + level.branches)
endfunction

let &cpo = s:cpo
unlet s:cpo

" Unity's and Maya's animation files end in .anim too, and are told apart by their first line.
autocmd BufNewFile,BufRead *.anim if getline(1) !~# '^\%(%YAML\|animVersion\s\)' | setlocal filetype=anim | endif

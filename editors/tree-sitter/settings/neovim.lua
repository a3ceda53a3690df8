-- Highlights and folds anim scripts with tree-sitter. Before Neovim 0.9 the queries' captures have no colours.
if vim.fn.has("nvim-0.9") == 0 then return end

vim.filetype.add({ extension = { anim = "anim" } })
vim.api.nvim_create_autocmd("FileType", {
  pattern = "anim",
  callback = function(event)
    vim.treesitter.start(event.buf, "anim")
    vim.opt_local.foldexpr = "v:lua.vim.treesitter.foldexpr()"
  end,
})

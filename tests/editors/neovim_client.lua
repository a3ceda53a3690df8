-- Drives `anim lsp` through Neovim's own client in the current buffer, and writes what it saw to seen.json.
local seen = {}

local function wait_for(condition)
  assert(vim.wait(60000, condition, 10), "the server did not answer")
end

local function visit()
  local id = vim.lsp.start_client({ name = "anim", cmd = { vim.env.ANIM, "lsp" }, root_dir = vim.fn.getcwd() })
  vim.lsp.buf_attach_client(0, id)
  local client, buffer = vim.lsp.get_client_by_id(id), vim.api.nvim_get_current_buf()
  local function ask(method, line, character)
    local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) }, position = { line = line, character = character } }
    return client.request_sync("textDocument/" .. method, params, 60000, buffer).result
  end

  wait_for(function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  seen.underlined = vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col)
  vim.api.nvim_buf_set_text(0, found.lnum, found.col, found.lnum, found.end_col, { "radius" })
  wait_for(function() return #vim.diagnostic.get(0) == 0 end)

  seen.hover = ask("hover", 1, 2).contents.value
  local definition = ask("definition", 1, 31)
  seen.definition = (definition[1] or definition).range.start.line
  vim.lsp.util.apply_text_edits(ask("formatting", 0, 0), buffer, "utf-16")
  seen.lines = vim.fn.getline(1, "$")
end

local ok, problem = pcall(visit)
seen.problem = not ok and problem or nil
vim.fn.writefile({ vim.fn.json_encode(seen) }, "seen.json")
vim.cmd("qall!")

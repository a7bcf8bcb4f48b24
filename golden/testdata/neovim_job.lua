-- The main job, as a person does it, after the set-up in docs/reference/editors.md.
local said, asked, wanted = {}, {}, "Yes"
vim.notify = function(message) table.insert(said, message) end
vim.lsp.handlers["window/showMessage"] = function(_, params) table.insert(said, params.message) end
vim.ui.select = function(items, options, choose)
  table.insert(asked, options.prompt or "")
  for index, item in ipairs(items) do
    if vim.startswith((item.action or item).title, wanted) then
      return choose(item, index)
    end
  end
  error("nothing is called " .. wanted .. " in " .. vim.inspect(items))
end

local function await(what, holds)
  assert(vim.wait(60000, holds, 10), "still waiting for " .. what .. "; heard " .. vim.inspect(said))
end
local function await_said(words)
  await(words, function() return table.concat(said, "\n"):find(words, 1, true) ~= nil end)
  said = {}
end
local function diagnostic(words)
  return vim.iter(vim.diagnostic.get()):find(function(d) return d.message:find(words, 1, true) end)
end
local function line(number) return vim.fn.getline(number) end

vim.cmd("filetype on")
vim.cmd.edit("shop/price.go")
await("the server", function() return #vim.lsp.get_clients({ name = "localagent", bufnr = 0 }) == 1 end)

vim.cmd("Run test")
await("the failure", function() return diagnostic("got 7") ~= nil end)
assert(diagnostic("got 7").lnum == 6)

vim.api.nvim_buf_set_text(0, 3, 1, 3, 1, { "/* 💶 unsaved */ " })
vim.cmd("Ask make it multiply")
await_said("It multiplies now.")
assert(asked[#asked]:find("+\t/* 💶 unsaved */ return price * count", 1, true), asked[#asked])
assert(line(4) == "\t/* 💶 unsaved */ return price * count" and vim.bo.modified, line(4))

vim.cmd.write()
vim.cmd("Run test")
await_said("test passed")
await("the failure to go", function() return diagnostic("got 7") == nil end)
vim.cmd("Agent checkpoint")
await_said("Committed 3 files")

vim.system({ "localagent", "change", "propose", "shop/price.go", "--old", "count int", "--new", "count uint" }):wait()
await("the terminal's change", function() return diagnostic("count uint") ~= nil end)
vim.api.nvim_win_set_cursor(0, { 3, 0 })
wanted = "Apply"
local questions = #asked
vim.lsp.buf.code_action()
await_said("Applied change")
assert(line(3):find("count uint") and #asked == questions + 1, line(3))

wanted = "Yes"
vim.cmd("Agent undo")
await_said("Undid change")
assert(line(3):find("count int"), line(3))
vim.cmd.write()

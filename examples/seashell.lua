-- A shell is the trail of its opening, which grows as it winds round an axis.
local M = {}

-- A row of pigment cells along the lip. Each new row follows from the last by Wolfram's rule 30.
local function next_row(row)
  local new = {}
  for i = 1, #row do
    local left, right = row[(i - 2) % #row + 1], row[i % #row + 1]
    new[i] = left ~ (row[i] | right)
  end
  return new
end

-- `growth` is the gain in size over one turn, and `spire` how far the opening slides down the axis.
function M.shell(growth, spire, ribs, pale, dark)
  local turns, around, steps = 5, 56, 150
  local points, colors, faces, row = {}, {}, {}, {}
  for i = 1, around do row[i] = anim.random(i) < 0.5 and 1 or 0 end

  for step = 0, turns * steps do
    local angle, size = 2 * math.pi * step / steps, growth ^ (step / steps - turns)
    local lip = 0.46 * (1 + 0.03 * math.cos(ribs * angle))
    for i = 1, around do
      local turn = 2 * math.pi * i / around
      local out, up = size * (0.5 + lip * math.cos(turn)), size * (1.2 * lip * math.sin(turn) - spire)
      points[#points + 1] = anim.vec3(out * math.cos(angle), up, out * math.sin(angle))
      colors[#points] = row[i] == 1 and dark or pale
      if step > 0 then -- faces count their points from 0
        local here, beside = step * around + i - 1, step * around + i % around
        faces[#faces + 1] = { here - around, beside - around, beside, here }
      end
    end
    row = next_row(row)
  end
  return anim.Mesh { points = points, faces = faces, colors = colors, smooth = true }
end

return M

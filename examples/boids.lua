-- One step of a flock. Each bird keeps clear of its neighbours, flies their way, and makes for a goal.
local boids = {}

local SIGHT, ROOM, SPEED = 1.5, 0.75, 4.5

-- What its neighbours ask of bird i, as an acceleration. This is the inner loop, so it works on plain numbers.
local function jostle(rows, i)
  local x, y, z, u, v, w = table.unpack(rows[i])
  local ax, ay, az, seen = 0, 0, 0, 1
  for j = 1, #rows do
    local other = rows[j]
    local dx = other[1] - x
    if dx < SIGHT and dx > -SIGHT and j ~= i then
      local dy, dz = other[2] - y, other[3] - z
      local gap = math.sqrt(dx * dx + dy * dy + dz * dz)
      if gap < SIGHT then
        local pull = gap < ROOM and 90 * (gap - ROOM) / (gap + 0.01) or 0.6
        ax = ax + pull * dx + 2 * (other[4] - u)
        ay = ay + pull * dy + 2 * (other[5] - v)
        az = az + pull * dz + 2 * (other[6] - w)
        seen = seen + 1
      end
    end
  end
  return anim.vec3(ax, ay, az) / seen
end

-- `goals` has a point for each bird.
function boids.step(birds, goals, dt)
  local rows, moved = {}, {}
  for i, bird in ipairs(birds) do
    local p, v = bird.place, bird.velocity
    rows[i] = { p.x, p.y, p.z, v.x, v.y, v.z }
  end
  for i, bird in ipairs(birds) do
    local velocity = bird.velocity + (jostle(rows, i) + (goals[i] - bird.place) * 1.1) * dt
    velocity = anim.lerp(velocity, anim.normalize(velocity) * SPEED, 1.5 * dt)
    moved[i] = { place = bird.place + velocity * dt, velocity = velocity }
  end
  return moved
end

return boids

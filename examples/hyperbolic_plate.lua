-- The tiling of the hyperbolic plane by regular polygons, as the unit disc shows it.
local M = {}

-- Gives a texture for polygons with `sides` sides, `meeting` of them at each corner.
function M.tiling(sides, meeting)
  local a, b = math.pi / sides, math.pi / meeting
  -- A side of the middle polygon is an arc of this circle, whose centre is on the X axis.
  local spread = math.sqrt(math.cos(b) ^ 2 - math.sin(a) ^ 2)
  local centre, radius = math.cos(b) / spread, math.sin(a) / spread
  local nx, ny = -math.sin(a), math.cos(a)

  -- Mirrors a point until it lies in one triangle of the middle polygon, which takes ever longer towards the rim.
  -- Gives the polygons crossed, the mirrorings modulo 2, and the distance from the polygon's side.
  return function(p)
    local x, y, crossed, flips = p.x, p.y, 0, 0
    while x * x + y * y < 0.995 do
      local beyond, squared = x * nx + y * ny, (x - centre) ^ 2 + y * y
      if y < 0 then
        y = -y
      elseif beyond > 1e-12 then
        x, y = x - 2 * beyond * nx, y - 2 * beyond * ny
      elseif squared < radius * radius - 1e-12 then
        local k = radius * radius / squared
        x, y, crossed = centre + (x - centre) * k, y * k, crossed + 1
      else
        return anim.vec3(crossed, flips % 2, math.sqrt(squared) - radius)
      end
      flips = flips + 1
    end
    return anim.vec3(0, 0, 0)
  end
end

return M

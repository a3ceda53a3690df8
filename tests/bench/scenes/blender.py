"""Blender's side of the scenes in this folder: blender -b --python blender.py -- SCENE SECONDS

Prints one line with the seconds that the simulation took, without starting Blender or making the scene, and the height
that the same scene in anim prints. Blender's Z is anim's Y.
"""

import math
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import bpy  # type: ignore

FPS = 24
Height = Callable[[], float]


def evaluated(thing: Any) -> Any:
    return thing.evaluated_get(bpy.context.evaluated_depsgraph_get())


def boxes(frames: int) -> Height:
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, -0.5), scale=(60, 60, 1))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    floor = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=0.5)
    bpy.ops.rigidbody.object_add()
    first = bpy.context.object
    for body in floor.rigid_body, first.rigid_body:  # Bullet multiplies the two frictions, and the two bounces
        body.collision_shape, body.friction, body.restitution = "BOX", math.sqrt(0.5), math.sqrt(0.2)
        body.linear_damping = body.angular_damping = 0
    world = bpy.context.scene.rigidbody_world
    world.substeps_per_frame, world.point_cache.frame_end = 10, frames + 1
    pile = [first] + [first.copy() for _ in range(999)]
    for i, box in enumerate(pile):
        if box is not first:
            bpy.context.collection.objects.link(box)
            if box.name not in world.collection.objects:
                world.collection.objects.link(box)
        box.location = 0.9 * (i % 10 - 4.5), -0.9 * (i // 10 % 10 - 4.5), 1 + 0.9 * (i // 100)
        box.rotation_euler = math.radians(37 * i), 0, 0
    return lambda: float(sum(evaluated(box).matrix_world.translation.z for box in pile)) / len(pile)


def cloth(frames: int) -> Height:
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.5, subdivisions=4)
    bpy.context.object.modifiers.new("collision", "COLLISION")
    bpy.context.object.collision.thickness_outer = 0.005
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=99, y_subdivisions=99, size=2, location=(0, 0, 0.6))
    sheet = bpy.context.object
    modifier = sheet.modifiers.new("cloth", "CLOTH")
    modifier.point_cache.frame_end = frames + 1
    # Mass and air damping are for each point; the defaults would make the sheet weigh three tonnes.
    modifier.settings.quality, modifier.settings.mass, modifier.settings.air_damping = 10, 0.003, 0.01
    modifier.settings.bending_stiffness = modifier.settings.bending_damping = 0.005
    contact = modifier.collision_settings
    contact.use_self_collision, contact.distance_min, contact.self_distance_min = True, 0.005, 0.005
    return lambda: 0.6 + float(min(point.co.z for point in evaluated(sheet).data.vertices))


def particles(frames: int) -> Height:
    bpy.ops.mesh.primitive_plane_add(size=100)
    bpy.context.object.modifiers.new("collision", "COLLISION")
    bpy.context.object.collision.damping_factor = 0.5
    bpy.ops.mesh.primitive_plane_add(size=2, location=(0, 0, 1))
    emitter = bpy.context.object
    emitter.modifiers.new("particles", "PARTICLE_SYSTEM")
    settings = emitter.particle_systems[0].settings
    settings.count, settings.frame_start, settings.frame_end, settings.lifetime = 1_000_000, 1, 1, frames + 10
    settings.normal_factor, settings.factor_random, settings.timestep = 0, 1, 1 / FPS
    settings.particle_size, settings.use_size_deflect, settings.distribution = 0.02, True, "RAND"
    settings.display_method = "NONE"

    def height() -> float:
        places = [0.0] * (3 * settings.count)
        evaluated(emitter).particle_systems[0].particles.foreach_get("location", places)
        return max(places[2::3])

    return height


def smoke(frames: int) -> Height:
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.2, location=(0, 0, -0.7))
    source = bpy.context.object.modifiers.new("fluid", "FLUID")
    source.fluid_type = "FLOW"
    source.flow_settings.flow_behavior, source.flow_settings.volume_density = "INFLOW", 1
    source.flow_settings.surface_distance = 0
    bpy.ops.mesh.primitive_cube_add(size=2)
    box = bpy.context.object
    modifier = box.modifiers.new("fluid", "FLUID")
    modifier.fluid_type = "DOMAIN"
    domain = modifier.domain_settings
    domain.resolution_max, domain.use_adaptive_timesteps, domain.timesteps_max, domain.vorticity = 64, False, 1, 0.1
    domain.cache_directory, domain.cache_frame_end = os.path.abspath("blender-cache"), frames + 1

    def height() -> float:
        density = evaluated(box).modifiers["fluid"].domain_settings.density_grid[:]
        return max(i // 64 ** 2 + 1 for i, value in enumerate(density) if value > 0.01) / 32 - 1

    return height


def main() -> None:
    name, seconds = sys.argv[-2:]
    frames = round(float(seconds) * FPS)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FPS, frames + 1
    height = {"boxes": boxes, "cloth": cloth, "particles": particles, "smoke": smoke}[name](frames)
    start = time.perf_counter()
    for frame in range(1, frames + 2):
        scene.frame_set(frame)
    print("result", time.perf_counter() - start, height())


main()

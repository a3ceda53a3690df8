"""Particles in pictures, and their independence of threads, order and the cache. The view is 4 m wide."""

import support

FRONT = "Camera { translate: (0, 0, 20), ortho: 4 }\n"
STORM = """let storm = Physics { rate: 60, wind: curl(@pos + time), Collider { visible: false, Sphere { radius: 0.5 } }
  Particles { rate: 900, translate: (0, 1, 0), velocity: @normal, drag: 1, life: 0.5 + random(@index) } }
fn total(t) = sum(points(at(storm, t))) * 1e6
"""


def weightless(properties, emission):
    return (f"Physics {{ gravity: (0, 0, 0), Particles {{ {properties}, "
            f"material: Material {{ color: 0, specular: 0, emission: {emission} }} }} }}")


class Pictures(support.AnimTest):
    def test_materials_read_each_particle(self):
        for form in "radius: 0.4", "Box { size: 0.8 }":
            scene = weightless(f"burst: 2, velocity: (4 * @index - 2, 0, 0), life: 3, {form}",
                               "(@index + @age, @life, @velocity.x + 2)")
            image = self.render(support.film(16, 1) + FRONT + scene, "--time", 0.5)
            self.assertClose(image.at(4, 8), (0.5, 3, 0), 1e-5)
            self.assertClose(image.at(12, 8), (1.5, 3, 4), 1e-5)

    def test_copies_in_a_particle_have_its_age_and_their_own_index(self):
        for count in 1, 300:
            copies = f"Instances {{ count: {count}, position: (0, 0, -0.01 * @index), Box {{ size: 0.8 }} }}"
            scene = weightless(f"burst: 2, velocity: (4 * @index - 2, 0, 0), life: 3, {copies}",
                               "(@index + @age, @life, @velocity.x + 2)")
            image = self.render(support.film(16, 1) + FRONT + scene, "--time", 0.5)
            self.assertClose(image.at(12, 8), (0.5, 3, 4), 1e-5)

    def test_the_radius_follows_age(self):
        image = self.render(support.film(32, 16) + FRONT + weightless("burst: 1, radius: @age", 1), "--time", 1.5)
        self.assertClose(image.mean(), 3.14159 * 1.5 ** 2 / 16, 0.005)

    def test_a_shutter_draws_streaks(self):
        # The middle of the streak is covered for 1 m of the 3 m that are flown.
        for form in "radius: 0.5", "Box {}":
            scene = weightless(f"burst: 1, translate: (-3, 0, 0), velocity: (3, 0, 0), {form}", 1)
            image = self.render(support.film(32, 64, "fps: 1, shutter: 1") + FRONT + scene, "--time", 1)
            self.assertClose(image.mean(0.3, 15 / 32, 0.7, 17 / 32), 1 / 3, 0.02)


class Repeatability(support.AnimTest):
    def last_total(self, times, *flags):
        script = STORM + "".join(f"print(total({time}))\n" for time in times)
        return self.anim("run", self.write("storm.anim", script), *flags).stdout.splitlines()[-1]

    def test_threads_order_and_checkpoints_change_nothing(self):
        first = self.last_total([2.51], "--threads", 1, "--limit", "cache=1")
        self.assertEqual(self.last_total([3, 0.2, 2.51], "--threads", 3), first)
        self.assertEqual(self.last_total([2.51]), first)

    def test_their_number_has_a_limit(self):
        for births in "burst: 2000", "rate: 1500":
            script = self.write("many.anim", f"print(count(at(Physics {{ Particles {{ {births} }} }}, 1)))")
            self.assertIn("particles", self.anim("run", script, "--limit", "particles=1000", status=1).stderr)

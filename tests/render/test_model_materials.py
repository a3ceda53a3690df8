"""How a Model looks. Its square fills the picture under a white sky, where a matte surface shows its own colour."""

import math

import support
from gltf_writer import Gltf, data_uri, png

RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)
QUARTERS = png([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (255, 255, 255, 255)]])
CORNERS = [(-1, -1, 0), (1, -1, 0), (-1, 1, 0), (1, 1, 0)]
UVS = [(0, 1), (1, 1), (0, 0), (1, 0)]
MATTE = "Material { specular: 0 }"


def square(color=(1, 1, 1, 1), image=None, use=None, sampler=None, colors=None, uv_set=0, material=True, **more):
    gltf = Gltf()
    attributes = {f"TEXCOORD_{uv_set}": gltf.accessor(UVS)}
    if colors:
        attributes["COLOR_0"] = gltf.accessor([colors] * 4, "B", normalized=True)
    surface = {"baseColorFactor": color, "metallicFactor": 0}
    if image:
        source = gltf.add("images", **({"uri": image} if isinstance(image, str) else {"bufferView": gltf.view(image)}))
        texture = gltf.add("textures", source=source, sampler=gltf.add("samplers", magFilter=9728, **(sampler or {})))
        surface["baseColorTexture"] = {"index": texture, **(use or {})}
    extensions = {"KHR_materials_specular": {"specularFactor": 0}, **more.pop("extensions", {})}
    index = gltf.add("materials", pbrMetallicRoughness=surface, extensions=extensions, **more) if material else None
    gltf.add("nodes", mesh=gltf.mesh(CORNERS, attributes, mode=5, material=index))
    return gltf


def transformed(**transform):
    return {"extensions": {"KHR_texture_transform": transform}}


class ModelMaterials(support.AnimTest):
    def script(self, gltf, more="", sky=1):
        self.write("models/m.glb", gltf.glb())
        return (support.film(8, 256) + f"Camera {{ translate: (0, 0, 3), ortho: 2 }}\nSky {{ color: {sky} }}\n"
                f'Group {{ material: {MATTE}, color: (0.1, 0.2, 0.3), Model {{ file: "models/m.glb", {more} }} }}')

    def assertShows(self, gltf, want, more="", sky=1):
        self.assertClose(self.render(self.script(gltf, more, sky)).mean(), want, 0.02)

    def assertQuarters(self, gltf, want):
        image = self.render(self.script(gltf))
        for (left, top), color in zip([(0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5)], want):
            self.assertClose(image.mean(left, top, left + 0.5, top + 0.5), color, 0.03)

    def test_the_files_material_beats_an_inherited_one_but_not_the_models_own(self):
        self.assertShows(square((0.8, 0.4, 0, 1)), (0.8, 0.4, 0))
        self.assertShows(square((0.8, 0.4, 0, 1), "absent.png"), (0.1, 0.2, 0.3), f"material: {MATTE}")
        self.assertShows(square(material=False), (0.1, 0.2, 0.3))

    def test_vertex_colours_tint_the_material(self):
        self.assertShows(square((0.5, 0.5, 0.5, 1), colors=(255, 102, 0, 255)), (0.5, 0.2, 0))
        self.assertShows(square(colors=(255, 102, 0, 255), material=False), (1, 0.4, 0))

    def test_a_texture_is_upright_wherever_it_is_kept(self):
        self.write("models/Maps/Four Quarters.png", QUARTERS)
        self.write("models/beside.png", QUARTERS)
        for image in (QUARTERS, data_uri(QUARTERS), "Maps/Four%20Quarters.png", ".\\maps\\FOUR quarters.PNG",
                      "C:\\Users\\x\\Maps\\Four Quarters.png", "/no/such/folder/beside.png"):
            self.assertQuarters(square(image=image), [RED, GREEN, BLUE, WHITE])

    def test_uv_sets_transforms_and_wrapping(self):
        self.assertQuarters(square(image=QUARTERS, use={"texCoord": 1}, uv_set=1), [RED, GREEN, BLUE, WHITE])
        self.assertQuarters(square(image=QUARTERS, use=transformed(offset=[0, 0.5], scale=[0.5, 0.5])), [BLUE] * 4)
        # A quarter turn takes (u, v) to (v, -u).
        self.assertQuarters(square(image=QUARTERS, use=transformed(rotation=math.pi / 2)), [BLUE, RED, WHITE, GREEN])
        beyond = square(image=QUARTERS, use=transformed(offset=[1, 1]), sampler={"wrapS": 33648, "wrapT": 33071})
        self.assertQuarters(beyond, [WHITE, BLUE, WHITE, BLUE])

    def test_alpha_modes(self):
        veil = png([[(0, 0, 0, 102)]])
        self.assertShows(square(image=veil), 0)
        self.assertShows(square(image=veil, alphaMode="BLEND"), 0.6)
        self.assertShows(square(image=veil, alphaMode="MASK"), 1)
        self.assertShows(square(image=veil, alphaMode="MASK", alphaCutoff=0.3), 0)

    def test_emission_and_unlit_need_no_light(self):
        strong = {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}
        self.assertShows(square(emissiveFactor=[1, 0.5, 0], extensions=strong), (4, 2, 0), sky=0)
        self.assertShows(square((0.2, 0.4, 0.6, 1), extensions={"KHR_materials_unlit": {}}), (0.2, 0.4, 0.6), sky=0)

    def test_a_missing_or_damaged_texture_is_named(self):
        for image, message in [("absent.png", "`models/absent.png`"), (QUARTERS[:50], "image 0 of `models/m.glb`")]:
            done = self.anim("run", self.write("a.anim", self.script(square(image=image))), status=1)
            self.assertIn(f"cannot read {message}", done.stderr)

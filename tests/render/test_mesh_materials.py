"""The colours of OBJ, PLY, FBX and Collada files. Under a white sky a matte square shows its own colour."""

import support
from image_files import png
from mesh_files import binary_fbx, binary_stl, collada, fbx_records, obj, ply

SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2, 3)]
MAPPED = obj(SQUARE[0], []) + "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
INHERITED, AMBER = (0.1, 0.2, 0.3), (0.8, 0.4, 0)
ORANGE_BYTES, ORANGE = (255, 128, 0), (1, 0.2159, 0)  # sRGB and linear
RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)
QUARTERS = png([[(255, 0, 0)] * 4 + [(0, 255, 0)] * 4] * 4 + [[(0, 0, 255)] * 4 + [(255, 255, 255)] * 4] * 4)


class MeshMaterials(support.AnimTest):
    def picture(self, name, content, sky=1):
        file = self.write(f"models/{name}", content)
        return self.render(support.film(8, 128) + f"Camera {{ translate: (0, 0, 3), ortho: 2 }}\nSky {{ color: {sky} }}"
                           f'\nGroup {{ material: Material {{ specular: 0 }}, color: {INHERITED}\n'
                           f'Model {{ file: "{file}" }} }}')

    def painted(self, statements, sky=1):
        self.write("models/m.mtl", f"newmtl paint\nKs 0 0 0\n{statements}\n")
        return self.picture("m.obj", "mtllib m.mtl\nusemtl paint\n" + MAPPED, sky)

    def assertQuarters(self, image, want):
        for (x, y), color in zip([(1, 1), (6, 1), (1, 6), (6, 6)], want):
            self.assertClose(image.at(x, y), color, 0.08)

    def test_a_file_without_materials_inherits(self):
        for name, content in (("m.obj", obj(*SQUARE)), ("m.ply", ply(*SQUARE)), ("m.stl", binary_stl(*SQUARE))):
            self.assertClose(self.picture(name, content).mean(), INHERITED, 0.02)

    def test_vertex_colours_are_srgb(self):
        files = [("m.ply", ply(*SQUARE, order, ORANGE_BYTES)) for order in ("", "<", ">")]
        files += [("m.obj", obj([(*point, *color) for point in SQUARE[0]], SQUARE[1]))
                  for color in (ORANGE_BYTES, (1, 0.502, 0))]
        files.append(("m.obj", obj(*SQUARE) + "#MRGB " + "ffff8000" * 3 + "\n#MRGB ffff8000\n"))
        for name, content in files:
            self.assertClose(self.picture(name, content).mean(), ORANGE, 0.02)

    def test_mtl_factors(self):
        self.assertClose(self.painted("Kd 0.8 0.4 0").mean(), AMBER, 0.02)
        self.assertClose(self.painted("Kd 0 0 0\nKe 2 1 0", sky=0).mean(), (2, 1, 0), 0.02)
        for statements in ("d 0.75", "Tr 0.25", "d 0.75\nTr 1"):
            self.assertClose(self.painted(f"Kd 0 0 0\n{statements}").mean(), 0.25, 0.03)
        self.assertClose(self.painted("Kd 0.8 0.4 0\nTr 1.000000").mean(), AMBER, 0.02)

    def test_each_face_has_its_material_from_a_windows_library(self):
        library = "newmtl Dark red\r\nKd 1 0 0\r\nKs 0 0 0\r\nnewmtl blue\r\nKd 0 0 1\r\nKs 0 0 0"
        self.write("models/Paint/My Paints.mtl", library.encode("utf-16"))
        image = self.picture("m.obj", "mtllib .\\paint\\my paints.MTL\r\n" + obj(SQUARE[0], [])
                             + "usemtl Dark red\r\nf 1 2 3\r\nusemtl blue\r\nf 1 3 4\r\n")
        self.assertClose(image.at(6, 6) + image.at(1, 1), RED + BLUE, 0.08)

    def test_a_texture_is_upright_wherever_it_is_kept(self):
        self.write("models/Maps/Four Quarters.png", QUARTERS)
        self.write("models/textures/loose.png", QUARTERS)
        for path in ("Maps/Four Quarters.png", '"maps\\\\four quarters.PNG"', "C:\\Art\\Maps\\Four Quarters.png",
                     "D:\\old\\loose.png", self.folder / "models/textures/loose.png"):
            self.assertQuarters(self.painted(f"map_Kd {path}"), [RED, GREEN, BLUE, WHITE])
        self.assertQuarters(self.painted("map_Kd -o 0.5 0 -s 1 -1 1 loose.png"), [WHITE, BLUE, GREEN, RED])

    def test_map_lines_as_exporters_write_them(self):
        for name in ("q.png", "-q.png", "q #2.png"):
            self.write(f"models/{name}", QUARTERS)
        for lines in ("map_Kd q.png # diffuse", "map_Kd -q.png", "map_Kd q #2.png", "map_Kd q.png\nmap_d q.png"):
            with self.subTest(lines):
                self.assertQuarters(self.painted(lines), [RED, GREEN, BLUE, WHITE])
        self.assertQuarters(self.painted("map_Kd q.png -o 0.5 0"), [GREEN, RED, WHITE, BLUE])

    def test_each_face_of_a_ply_has_its_texture(self):
        self.write("models/0.png", png([[(255, 0, 0)]]))
        self.write("models/1.png", png([[(0, 0, 255)]]))
        lines = ["ply", "format ascii 1.0", "comment TextureFile 0.png", "comment TextureFile 1.png",
                 "element vertex 4", *(f"property float {axis}" for axis in "xyz"), "element face 2",
                 "property list uchar int vertex_indices", "property list uchar float texcoord",
                 "property int texnumber", "end_header", *(" ".join(map(str, point)) for point in SQUARE[0]),
                 "3 0 1 2 6 0 0 1 0 1 1 1", "3 0 2 3 6 0 0 1 1 0 1 0", ""]
        image = self.picture("m.ply", "\n".join(lines))
        self.assertClose(image.at(6, 6) + image.at(1, 1), BLUE + RED, 0.1)

    def test_fbx_and_collada_colours(self):
        for name, content in (("m.dae", collada(*SQUARE, AMBER)), ("m.fbx", binary_fbx(fbx_records(*SQUARE, AMBER)))):
            self.assertClose(self.picture(name, content).mean(), AMBER, 0.02)

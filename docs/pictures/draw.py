"""Draw the tutorial's pictures from a photo of a sunset, by running the tutorial's commands."""

import contextlib
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

from gausswire.cli import main

HERE, SIZE, SHOWN, GAP = Path(__file__).parent, (640, 427), (420, 280), 8


def side_by_side(name, *pictures):
    sheet = Image.new("RGB", (len(pictures) * (SHOWN[0] + GAP) - GAP, SHOWN[1]), "white")
    for place, picture in enumerate(pictures):
        sheet.paste(picture.resize(SHOWN), (place * (SHOWN[0] + GAP), 0))
    sheet.save(HERE / name, quality=85)


photo = Image.open(sys.argv[1]).convert("RGB").resize(SIZE)
boxed, marks = photo.copy(), photo.copy()
ImageDraw.Draw(boxed).rectangle((20, 10, 219, 149), outline="white", width=4)
pen = ImageDraw.Draw(marks)
for line in ((30, 30, 600, 20), (40, 165, 260, 150, 330, 160, 610, 140), (330, 40, 330, 150)):
    pen.line(line, "lime", 9)
for line in ((30, 235, 200, 232), (40, 330, 600, 380), (420, 235, 620, 225), (300, 270, 620, 300)):
    pen.line(line, "red", 9)

with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    photo.save("sunset.png")
    marks.save("marks.png")
    for command in (
        "train sunset.png --region 20,10,200,140 -o patch.json",
        "segment patch.json sunset.png -o marked.png",
        "teach sunset.png marks.png -o sky.json",
        "count sky.json sunset.png",
        "verify sky.json",
    ):
        assert main(command.split()) == 0
    side_by_side("trained.jpg", boxed, Image.open("marked.png"))
    side_by_side("taught.jpg", marks, Image.open("sky.preview.png"))

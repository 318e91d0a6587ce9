//! What all figures share: the font, the palette, the heading and the legend.

use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::{
    BLACK, Color, DrawingArea, FontStyle, IntoDrawingArea, IntoFont, Polygon, RGBColor, SVGBackend, TextStyle, WHITE,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Drawn;
use crate::table::printable;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// The fallback is for viewers of the SVG that lack the font.
const FONT: &str = "DejaVu Sans, sans-serif";
pub const WIDTH: u32 = 780;
pub const MARGIN: i32 = 14;
pub const TEXT: u32 = 15;
pub const SMALL_TEXT: u32 = 14;
const TITLE_TEXT: u32 = 20;
pub const LINE_HEIGHT: i32 = 18;
pub const GRID: RGBColor = RGBColor(226, 226, 226);
pub const GREY: RGBColor = RGBColor(90, 90, 90);

/// Okabe and Ito's colours, which stay apart under every common colour blindness.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// Marker outlines. Their number shares no factor with that of the colours, so 35 series all differ.
const MARKERS: [&[(i32, i32)]; 5] = [
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -6), (5, 4), (-5, 4)],
    &[(0, -5), (5, 0), (0, 5), (-5, 0)],
    &[(0, 6), (5, -4), (-5, -4)],
    &[(0, -6), (2, -2), (6, 0), (2, 2), (0, 6), (-2, 2), (-6, 0), (-2, -2)],
];

pub fn font_bytes() -> &'static [u8] {
    dejavu::sans::regular()
}

pub fn text(size: u32) -> TextStyle<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        let registered = plotters::style::register_font(FONT, FontStyle::Normal, font_bytes());
        assert!(registered.is_ok(), "the embedded font is valid");
    });
    (FONT, size).into_font().color(&BLACK)
}

/// Text that is centred on its point vertically.
pub fn anchored(size: u32, side: HPos) -> TextStyle<'static> {
    text(size).pos(Pos::new(side, VPos::Center))
}

pub fn colour(series: usize) -> RGBColor {
    COLOURS[series % COLOURS.len()]
}

pub fn marker(series: usize, (x, y): Place) -> Polygon<Place> {
    let outline: Vec<_> = MARKERS[series % MARKERS.len()].iter().map(|(dx, dy)| (x + dx, y + dy)).collect();
    Polygon::new(outline, colour(series).filled())
}

pub fn text_width(words: &str, size: u32) -> i32 {
    text(size).font.box_size(words).map_or(0, |(width, _)| width as i32)
}

/// The words in lines no wider than `width`. Nothing is cut, since long names often differ only at their ends.
pub fn wrap(words: &str, size: u32, width: i32) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for character in printable(words).chars() {
        line.push(character);
        if character != ' ' && text_width(&line, size) > width {
            let last = line.len() - character.len_utf8();
            let rest = line.split_off(line[..last].rfind([' ', ':']).map_or(last, |gap| gap + 1));
            lines.push(std::mem::replace(&mut line, rest).trim_end().to_owned());
        }
    }
    lines.push(line);
    lines
}

/// What stands above a figure.
pub struct Heading {
    pub title: String,
    pub note: String,
}

type Place = (i32, i32);

/// Something in the heading.
enum Item {
    Text { line: String, size: u32, colour: RGBColor },
    Marker(usize),
}

impl Heading {
    /// The items with their places, and the height that they take.
    fn lay_out(&self, legend: &[String]) -> (Vec<(Item, Place)>, i32) {
        const MARKER_WIDTH: i32 = 18;
        let room = WIDTH as i32 - 2 * MARGIN;
        let (mut items, mut y) = (Vec::new(), MARGIN / 2);
        for (words, size, colour) in [(&self.title, TITLE_TEXT, BLACK), (&self.note, SMALL_TEXT, GREY)] {
            for line in wrap(words, size, room) {
                y += size as i32 + 3;
                items.push((Item::Text { line, size, colour }, (MARGIN, y - 3)));
            }
        }
        y += MARGIN / 2;
        let mut x = room;
        for (series, name) in legend.iter().enumerate() {
            for (index, line) in wrap(name, TEXT, room - MARKER_WIDTH).into_iter().enumerate() {
                let width = MARKER_WIDTH + text_width(&line, TEXT);
                if x + width > room {
                    (x, y) = (0, y + LINE_HEIGHT);
                }
                if index == 0 {
                    items.push((Item::Marker(series), (MARGIN + x + 6, y)));
                }
                items.push((Item::Text { line, size: TEXT, colour: BLACK }, (MARGIN + x + MARKER_WIDTH, y)));
                x += width + MARKER_WIDTH;
            }
        }
        (items, y + MARGIN)
    }

    /// An SVG with the heading and legend, and below them what `body` draws in `height` units.
    pub fn above(&self, legend: &[String], height: u32, body: impl FnOnce(&Area) -> Drawn) -> Drawn<String> {
        let (items, top) = self.lay_out(legend);
        let mut svg = String::new();
        {
            let page = SVGBackend::with_string(&mut svg, (WIDTH, top as u32 + height)).into_drawing_area();
            page.fill(&WHITE)?;
            for (item, place) in items {
                match item {
                    Item::Text { line, size, colour } => {
                        page.draw_text(&line, &anchored(size, HPos::Left).color(&colour), place)?
                    }
                    Item::Marker(series) => page.draw(&marker(series, place))?,
                }
            }
            body(&page.split_vertically(top).1)?;
            page.present()?;
        }
        Ok(svg)
    }
}

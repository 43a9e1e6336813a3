//! The files of the page, which are part of the binary.

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../../viewer/src/", $path)))),*] };
}

pub(super) const PAGE: &str = include_str!("../../viewer/src/index.html");

/// What the page loads.
const FILES: &[(&str, &str)] = embed![
    "address.js",
    "api.js",
    "colours.js",
    "convergence.js",
    "deck.js",
    "definition.js",
    "dom.js",
    "header.js",
    "icon.svg",
    "keys.js",
    "main.js",
    "numbers.js",
    "report/columns.js",
    "report/page.js",
    "report/texture.js",
    "spot/classes.js",
    "spot/classify.js",
    "spot/grid.js",
    "spot/marks.js",
    "spot/page.js",
    "spot/picker.js",
    "spot/players.js",
    "spot/range.js",
    "spot/study.js",
    "style/page.css",
    "style/spot.css",
    "style/widgets.css",
    "tree/page.js",
    "tree/search.js",
    "widgets.js",
];

const MEDIA_TYPES: [(&str, &str); 3] =
    [(".css", "text/css"), (".js", "text/javascript"), (".svg", "image/svg+xml")];

/// The media type and the text of a file that the page loads.
pub(super) fn find(wanted: &str) -> Option<(&'static str, &'static str)> {
    let (_, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let (_, media_type) = MEDIA_TYPES.iter().find(|(extension, _)| wanted.ends_with(extension))?;
    Some((media_type, text))
}

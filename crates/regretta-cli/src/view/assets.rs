//! The files of the page, which are part of the binary.

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../../viewer/src/", $path)))),*] };
}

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
    "index.html",
    "keys.js",
    "main.js",
    "numbers.js",
    "report/columns.js",
    "report/page.js",
    "report/texture.js",
    "report/totals.js",
    "spot/classes.js",
    "spot/classify.js",
    "spot/grid.js",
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

const MEDIA_TYPES: [(&str, &str); 4] =
    [(".html", "text/html"), (".css", "text/css"), (".js", "text/javascript"), (".svg", "image/svg+xml")];

/// The media type and the text of what lies at the path of an address.
pub(super) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let (_, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let (_, media_type) = MEDIA_TYPES.iter().find(|(extension, _)| wanted.ends_with(extension))?;
    Some((media_type, text))
}

#pragma once

#include <string_view>

namespace tracefab::html {

/// It passes as text, so it has no double quote, ampersand or angle bracket. A class with a colour sets `color` alone,
/// which shapes, swatches and bars then take.
inline constexpr std::string_view style_sheet = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 1120px; margin: 24px auto; padding: 0 20px }
h1 { font-size: 25px; line-height: 1.25; margin: 0; padding: 4px 0 4px 14px; border-left: 7px solid; overflow-wrap: anywhere }
h1 span { color: #1f2933 }
h2 { font-size: 17px; margin: 26px 0 8px; border-bottom: 1px solid #d9dee4 }
header p, .note, .legend { color: #52606d; font-size: 13.5px; margin: 6px 0 }
pre { font-size: 12.5px; background: #f5f7fa; padding: 10px 12px; overflow-x: auto }
table { border-collapse: collapse; font-size: 14px }
th, td { padding: 3px 18px 3px 0; text-align: right; font-variant-numeric: tabular-nums }
th { color: #52606d; font-weight: 500 }
th:first-child, td:first-child { text-align: left }
i { display: inline-block; width: 11px; height: 11px; margin-right: 6px; background: currentColor; vertical-align: -1px }
.legend span { margin-right: 14px; white-space: nowrap }
.bar { display: flex; height: 16px; min-width: 220px; background: #e9edf1; margin: 4px 0 }
.bar i { height: 100%; margin: 0; min-width: 2px }
figure { margin: 0; overflow-x: auto }
svg { display: block; font-size: 12px; fill: currentColor }
svg text { fill: #1f2933 }
svg text.small { font-size: 10.5px; fill: #52606d }
svg text.on { font-size: 11px; fill: #fff }
.end { text-anchor: end }
.middle { text-anchor: middle }
.line { fill: none; stroke: currentColor }
.box { fill: currentColor; fill-opacity: .12; stroke: currentColor; stroke-width: 1.5 }
.area { fill-opacity: .25; stroke: currentColor }
.faint { color: #e9edf1 } .idle { color: #aab4bf } .muted { color: #7b8794 }
.good { color: #1b8a5a } .plain { color: #2166ac } .warn { color: #d97706 } .bad { color: #c62828 } .odd { color: #7b3fa0 }
.c0 { color: #2166ac } .c1 { color: #0f8b8d } .c2 { color: #7b3fa0 } .c3 { color: #5b7f1e }
.c4 { color: #a0522d } .c5 { color: #b83280 } .c6 { color: #3f51b5 } .c7 { color: #8a6d00 }
)";

/// The classes c0, c1 and so on tell tasks or curves apart.
inline constexpr unsigned series_colours = 8;

}  // namespace tracefab::html

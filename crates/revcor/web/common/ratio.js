// How many of the display's pixels one of the page's covers.

/** @type {HTMLElement | undefined} */
let hairline;

/** A border is never thinner than one of the display's pixels. This one is hidden, so it costs no layout. */
function hairlineWidth() {
  if (!hairline?.isConnected) {
    hairline = document.documentElement.appendChild(document.createElement("div"));
    Object.assign(hairline.style, { display: "none", borderTop: "0.01px solid" });
  }
  return parseFloat(getComputedStyle(hairline).borderTopWidth);
}

/** With the page's zoom, which only WebKit leaves out of `devicePixelRatio`. */
export function pixelRatio() {
  if (!navigator.vendor.startsWith("Apple")) return devicePixelRatio;
  // The width has six digits, so the ratio's sixth is noise.
  const ratio = Number((1 / hairlineWidth()).toPrecision(5));
  // No step of zoom is this near to 100% or this far from it: such a border was rounded in some other way.
  const zoom = ratio / devicePixelRatio;
  return Math.abs(zoom - 1) > 0.02 && zoom > 0.1 && zoom < 10 ? ratio : devicePixelRatio;
}

// How many of the display's pixels one of the page's covers.

/** With the page's zoom. */
export function pixelRatio() {
  return devicePixelRatio;
}

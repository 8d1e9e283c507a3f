/* Takes the place of the SDK's cache of discovered endpoints in the bundles. DynamoDB's client makes one, and never
 * fills it, so the library behind the real one would only slow each cold start. */
// biome-ignore lint/style/noDefaultExport: The SDK imports it so.
export default class extends Map {
  constructor() {
    // The SDK passes a capacity, which a Map would take for its entries.
    super();
  }
}

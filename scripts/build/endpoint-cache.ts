/* Takes the place of the SDK's cache of discovered endpoints in the bundles. DynamoDB's client makes one, and never
 * fills it, so the library behind the real one would only slow each cold start. */
export default class extends Map {
  // biome-ignore lint/complexity/noUselessConstructor: The SDK passes a capacity, which a Map would take for its entries.
  constructor() {
    super();
  }
}

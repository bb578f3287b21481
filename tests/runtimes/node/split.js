// Prints the images in a universal HEX as JSON, by board id.
const { separateUniversalHex } = require("@microbit/microbit-universal-hex");
const parts = separateUniversalHex(require("fs").readFileSync(process.argv[2], "ascii"));
console.log(JSON.stringify(Object.fromEntries(parts.map((part) => [part.boardId.toString(16), part.hex]))));

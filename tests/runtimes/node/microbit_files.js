// Usage: RUNTIME OUTPUT FILE...  Writes the micro:bit v2's MicroPython with those files, and prints the room they take.
const fs = require("fs");
const { basename } = require("path");
const { MicropythonFsHex } = require("@microbit/microbit-fs");
const { separateUniversalHex, microbitBoardId } = require("@microbit/microbit-universal-hex");

const [runtime, output, ...files] = process.argv.slice(2);
const v2 = separateUniversalHex(fs.readFileSync(runtime, "ascii")).find((part) => part.boardId === microbitBoardId.V2);
const board = new MicropythonFsHex(v2.hex);
for (const file of files) board.write(basename(file), new Uint8Array(fs.readFileSync(file)));
fs.writeFileSync(output, board.getIntelHex());
console.log(board.getStorageUsed());

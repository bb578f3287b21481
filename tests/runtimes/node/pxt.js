// MakeCode's command line, for the project in the current folder.
const target = require("path").dirname(require.resolve("pxt-microbit/package.json"));
require("pxt-core/built/pxt.js").mainCli(target, process.argv.slice(2));

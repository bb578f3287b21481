// MakeCode's command line, for the project in the current folder. It is kept off the network.
require("https").request = () => {
    throw new Error("the tests use no network");
};
const target = require("path").dirname(require.resolve("pxt-microbit/package.json"));
const run = (words) => require("pxt-core/built/pxt.js").mainCli(target, words);
module.exports = run;
if (require.main === module) run(process.argv.slice(2));

// Usage: CHROMIUM PROJECT PORT OTHER_PORT PRESSES
// Imports a project into MakeCode's editor as a pupil would, and has it make blocks of a JavaScript program.
// It leaves a picture, the HEX that the editor saves, and the texts on the blocks in the current folder.
const { chromium } = require("playwright-core");
const { readFileSync, writeFileSync } = require("fs");
const { resolve } = require("path");

const [executablePath, project, port, otherPort, presses] = process.argv.slice(2);
const [picture, download, textFile] = ["editor.png", "download.hex", "texts.json"].map((name) => resolve(name));

async function serve() {
    const options = ["--just", "--no-browser", "--no-serial", "--noauth", "--hostname", "127.0.0.1"];
    require("./pxt.js")(["serve", ...options, "--port", port, "--wsport", otherPort]);
    const address = `http://127.0.0.1:${port}/index.html`;
    while (!(await fetch(address).catch(() => null))) await new Promise((done) => setTimeout(done, 200));
    return `${address}?ws=browser#local_token=any&wsport=${otherPort}`;
}

const texts = (page, selector) => page.locator(selector).allTextContents();

// Returns what the simulated micro:bit sends over its serial port meanwhile.
async function pressButtonA(page, count) {
    await page.evaluate(() => {
        window.sent = "";
        const add = (message) => (window.sent += message.type === "serial" ? message.data : "");
        const parts = (message) => (message.type === "bulkserial" ? message.data.map(asSerial) : [message]);
        const asSerial = (part) => ({ ...part, type: "serial" });
        addEventListener("message", ({ data }) => parts(data).forEach(add));
    });
    const button = page.frameLocator("iframe[title=Simulator]").first().getByRole("button", { name: "A", exact: true });
    await button.waitFor();
    for (let press = 0; press < count; press++) {
        const before = await page.evaluate(() => window.sent);
        await button.click();
        await page.waitForFunction((earlier) => window.sent !== earlier, before, { timeout: 30_000 });
    }
    return page.evaluate(() => window.sent);
}

async function makeRoomForToolbox(page) {
    await page.setViewportSize({ width: 1920, height: 800 });
    await page.waitForTimeout(3000);
    await page.mouse.move(1400, 680);
    await page.mouse.down();
    await page.mouse.move(1640, 680, { steps: 5 });
    await page.mouse.up();
}

async function main() {
    const address = await serve();
    const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];
    const browser = await chromium.launch({ executablePath, args });
    const page = await browser.newPage({ viewport: { width: 1440, height: 800 } });
    page.setDefaultTimeout(120_000);
    try {
        await page.goto(address);
        await page.locator(".import-dialog-btn").click();
        await page.getByText("Import File...").click();
        await page.locator("input[type=file]").setInputFiles(project);
        await page.getByRole("button", { name: "Go ahead!" }).click();
        if (JSON.parse(readFileSync(project)).meta.editor === "tsprj") {
            await page.locator(".monaco-editor .view-line").nth(3).waitFor();
            await page.locator(".blocks-menuitem:visible").first().click();
        }
        await page.locator(".blocklySvg .blocklyText").first().waitFor();
        const program = await texts(page, ".blocklySvg .blocklyText");
        await makeRoomForToolbox(page);
        await page.getByRole("treeitem", { name: "Motion" }).first().click();
        await page.getByText("confidence", { exact: true }).waitFor();
        const toolbox = await texts(page, ".blocklyFlyout .blocklyText");
        const serial = await pressButtonA(page, Number(presses));
        await page.screenshot({ path: picture, clip: { x: 432, y: 64, width: 1470, height: 540 } });
        const saved = page.waitForEvent("download");
        await page.getByRole("button", { name: /^Save the project/ }).first().click();
        await (await saved).saveAs(download);
        writeFileSync(textFile, JSON.stringify({ program, toolbox, serial }));
    } catch (error) {
        await page.screenshot({ path: picture });
        throw error;
    } finally {
        await browser.close();
    }
}

main().then(
    () => process.exit(0),
    (error) => {
        console.error(error);
        process.exit(1);
    },
);

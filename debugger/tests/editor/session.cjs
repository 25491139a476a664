// Drives `clrig debug --dap` with the client that Microsoft publishes for testing debug adapters.
// `.ci/run dap` runs it, with the paths of the command and of the built `cli/tests/command/programs/recorded.c`.

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const [clrig, program] = process.argv.slice(2);
const timeout = 120_000;

class Editor extends DebugClient {
    // The client's own `start` can give an adapter only one argument.
    constructor(context, mode) {
        super("", "", "clrig");
        this.defaultTimeout = timeout;
        const adapter = spawn(clrig, ["debug", "--dap", "--", program, mode], { stdio: ["pipe", "pipe", "inherit"] });
        context.after(() => adapter.kill());
        this.exit = once(adapter, "exit");
        this.connect(adapter.stdout, adapter.stdin);
    }

    // Sends a request that makes the run go on, and checks why and where it stops.
    async go(command, reason, line, args = { threadId: this.threadId }) {
        const stopped = this.waitForEvent("stopped");
        const [trace] = await Promise.all([this.assertStoppedLocation(reason, { line }), this.send(command, args)]);
        this.stop = (await stopped).body;
        this.threadId = this.stop.threadId;
        this.frame = trace.body.stackFrames[0];
    }

    async type(expression, reason, line) {
        await this.go("evaluate", reason, line, { expression, context: "repl", frameId: this.frame.id });
    }

    async value(expression) {
        return (await this.evaluateRequest({ expression, context: "watch", frameId: this.frame.id })).body;
    }

    async workItem() {
        return (await this.threadsRequest()).body.threads.find((thread) => thread.id === this.threadId).name;
    }

    async children(args) {
        const { variables } = (await this.variablesRequest(args)).body;
        return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
    }

    // Runs to the end, disconnects, and checks the status that the protocol and the process each give.
    async finish(status) {
        const events = [this.waitForEvent("exited"), this.waitForEvent("terminated")];
        const [exited] = await Promise.all([...events, this.continueRequest({ threadId: this.threadId })]);
        await this.disconnectRequest();
        assert.deepEqual([exited.body.exitCode, (await this.exit)[0]], [status, status]);
    }
}

// The input holds 0, 1, 2, …, and each group has 256 work-items. The kernel is:
//   3    size_t here = get_local_id(0), next = (here + 32) % 256;
//   4    tile[here] = in[get_global_id(0)];
//   5    out[get_global_id(0)] = (tile[here] + tile[next]) / 2;
test("an editor goes from a race to its other side", { timeout }, async (context) => {
    const editor = new Editor(context, "smooth");
    await Promise.all([editor.waitForEvent("initialized"), editor.launch({ stopOnEntry: true })]);
    await editor.go("configurationDone", "entry", 3, {});
    assert.equal(editor.frame.name, "smooth");
    const { source } = editor.frame;
    const { content } = (await editor.sourceRequest({ source, sourceReference: source.sourceReference })).body;
    assert.equal(content.split("\n")[3], "    tile[here] = in[get_global_id(0)];");

    await editor.go("continue", "exception", 5);
    assert.equal((await editor.exceptionInfoRequest({ threadId: editor.threadId })).body.exceptionId, "data-race");
    assert.equal(await editor.workItem(), "work-item (0, 0, 0)");
    await editor.type("origin", "goto", 4);
    assert.equal(await editor.workItem(), "work-item (32, 0, 0)");
    assert.equal((await editor.value("tile[here]")).result, "<uninitialised>");

    // The editor has a copy of the kernel under another name, and its breakpoint there is in the second group.
    const path = join(dirname(program), "smooth.cl");
    writeFileSync(path, content);
    const breakpoints = [{ line: 4, condition: "get_global_id(0) == 300" }];
    const [set] = (await editor.setBreakpointsRequest({ source: { path }, breakpoints })).body.breakpoints;
    await editor.setExceptionBreakpointsRequest({ filters: [] });
    await editor.go("continue", "breakpoint", 4);
    assert.deepEqual([editor.stop.hitBreakpointIds, editor.frame.source.path], [[set.id], path]);
    assert.equal(await editor.workItem(), "work-item (300, 0, 0)");

    await editor.go("next", "step", 5);
    const { scopes } = (await editor.scopesRequest({ frameId: editor.frame.id })).body;
    const { here, next, tile } = await editor.children(scopes.find((scope) => scope.name === "Locals"));
    assert.deepEqual([here.value, next.value, tile.type, tile.indexedVariables], ["44", "76", "float[256]", 256]);
    const page = await editor.children({ variablesReference: tile.variablesReference, start: 76, count: 2 });
    assert.deepEqual(Object.values(page).map((element) => element.value), ["332", "333"]);
    const read = await editor.send("readMemory", { memoryReference: tile.memoryReference, offset: 4 * 44, count: 4 });
    assert.equal(Buffer.from(read.body.data, "base64").readFloatLE(), 300);

    const { dataId } = (await editor.dataBreakpointInfoRequest({ name: "out[700]", frameId: editor.frame.id })).body;
    await editor.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
    await editor.go("stepBack", "breakpoint", 4);
    assert.equal((await editor.value("tile[here]")).result, "<uninitialised>");
    await editor.go("continue", "data breakpoint", 5);
    assert.equal(await editor.workItem(), "work-item (700, 0, 0)");
    assert.equal((await editor.value("out[700]")).result, `${(700 + 732) / 2}`);

    await editor.setDataBreakpointsRequest({ breakpoints: [] });
    await editor.go("reverseContinue", "breakpoint", 4);
    assert.equal(await editor.workItem(), "work-item (300, 0, 0)");
    await editor.finish(1);
});

// The third launch runs `out[i] = read_imagef(…)` at line 7, on an image whose channels hold 0, 1, 2, ….
test("an editor steps through a correct program", { timeout }, async (context) => {
    const editor = new Editor(context, "tour");
    await Promise.all([editor.waitForEvent("initialized"), editor.launch({})]);
    const breakpoints = [{ name: "shade", condition: "get_global_id(0) == 5" }];
    await editor.setFunctionBreakpointsRequest({ breakpoints });
    await editor.go("configurationDone", "function breakpoint", 6, {});
    await editor.go("stepIn", "step", 7);
    await editor.type("workitem 9", "goto", 7);
    assert.equal((await editor.value("i")).result, "9");
    await editor.go("stepOut", "step", 7);
    const pixel = await editor.value("out[i]");
    assert.deepEqual([pixel.type, pixel.result], ["float4", "(36, 37, 38, 39)"]);
    assert.equal((await editor.children(pixel)).w.value, "39");
    await assert.rejects(editor.value("out[256]"), /out of bounds/);
    await editor.finish(0);
});

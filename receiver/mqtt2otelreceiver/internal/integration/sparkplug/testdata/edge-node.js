// An edge node with one device, on Eclipse Tahu's client.
// Usage: node edge-node.js BROKER_URL [GZIP|DEFLATE]
// SIGUSR2 has it publish data by alias, and SIGHUP the device's death.
const [serverUrl, algorithm] = process.argv.slice(2);
const options = { compress: Boolean(algorithm), algorithm };
const client = require("sparkplug-client").newClient({
  serverUrl, groupId: "dairy", edgeNode: "gw-1", clientId: "gw-1", username: "", password: "", keepalive: 60,
});

const payload = (...metrics) => ({ timestamp: Date.now(), metrics });
const unit = (value) => ({ engUnit: { type: "String", value } });
const motor = (isDefinition, metric) => ({ isDefinition, templateRef: isDefinition ? null : "Motor", metrics: [metric] });

function publishBirths() {
  client.publishNodeBirth(payload(
    { name: "Node Control/Rebirth", type: "Boolean", value: false },
    { name: "Motor", type: "Template", value: motor(true, { name: "Speed", type: "UInt16", value: 0 }) },
    { name: "Supply Voltage", alias: 0, type: "Float", value: 24.1, properties: unit("V") },
  ), options);
  client.publishDeviceBirth("vat 2", payload(
    { name: "Milk/Temperature", alias: 1, type: "Double", value: 3.9, properties: unit("°C") },
    { name: "Brine/Offset", alias: 2, type: "Int16", value: -87 },
    { name: "Litres", alias: 3, type: "UInt32", value: 4000000000 },
    { name: "Running", alias: 4, type: "Boolean", value: false },
    { name: "Recipe", alias: 5, type: "String", value: "Gouda" },
    { name: "Agitator", alias: 6, type: "Template", value: motor(false, { name: "Speed", type: "UInt16", value: 0, properties: unit("rpm") }) },
    { name: "Batches", alias: 7, type: "DataSet", value: { numOfColumns: 2, columns: ["id", "kg"], types: ["String", "Int32"], rows: [["A7", -5]] } },
  ), options);
}

client.on("birth", publishBirths);

client.on("ncmd", (command) => {
  console.log("command", JSON.stringify(command.metrics), Object.keys(command).sort().join());
  if (command.metrics.some((metric) => metric.name === "Node Control/Rebirth" && metric.value === true)) {
    publishBirths();
  }
});

process.on("SIGUSR2", () => {
  client.publishNodeData(payload({ alias: 0, type: "Float", value: 23.5 }), options);
  client.publishDeviceData("vat 2", payload(
    { alias: 1, type: "Double", value: 99, properties: { Quality: { type: "Int32", value: 0 } } },
    { alias: 2, type: "Int16", value: -88 },
    { alias: 4, type: "Boolean", value: true },
    { alias: 6, type: "Template", value: motor(false, { name: "Speed", type: "UInt16", value: 40 }) },
  ), options);
});

process.on("SIGHUP", () => client.publishDeviceDeath("vat 2", payload()));

// Follows three_recorder.mjs: the path tracer with its default features, and without the optional ones.
import { PhysicalPathTracingMaterial } from './node_modules/three-gpu-pathtracer/src/materials/pathtracing/PhysicalPathTracingMaterial.js';

capture('full', new PhysicalPathTracingMaterial());

const lean = new PhysicalPathTracingMaterial();
Object.assign(lean.defines, { FEATURE_MIS: 0, FEATURE_DOF: 0, FEATURE_FOG: 0, RANDOM_TYPE: 0 });
capture('lean', lean);

// Makes the game's few sounds from oscillators, so that the page needs no files.
import { clamp } from "../dom.js";

// The wave, the pitch at the start and at the end, the seconds, and the volume.
const TONES = {
  shot: ["sawtooth", 520, 70, 0.11, 0.07],
  hit: ["triangle", 1250, 1500, 0.05, 0.1],
  kill: ["triangle", 660, 1760, 0.22, 0.14],
  hurt: ["square", 130, 55, 0.16, 0.09],
  step: ["sine", 110, 60, 0.07, 0.2],
  item: ["sine", 700, 1400, 0.14, 0.12],
  news: ["sine", 520, 780, 0.3, 0.12],
};

export class Sounds {
  constructor() {
    this.muted = localStorage.fieldcraftMuted === "true";
    // A browser allows sound only after the user has done something.
    for (const kind of ["mousedown", "keydown"]) {
      addEventListener(kind, () => {
        this.audio ??= new AudioContext();
      });
    }
  }

  toggle() {
    this.muted = !this.muted;
    localStorage.fieldcraftMuted = this.muted;
  }

  /** `offset` is where the sound is, in metres from the listener. */
  play(name, [dx, dy] = [0, 0]) {
    const { audio } = this;
    if (this.muted || audio?.state !== "running") return;
    const [type, from, to, seconds, volume] = TONES[name];
    const end = audio.currentTime + seconds;
    const tone = new OscillatorNode(audio, { type, frequency: from });
    const gain = new GainNode(audio, { gain: volume / (1 + Math.hypot(dx, dy) / 5) });
    const pan = new StereoPannerNode(audio, { pan: clamp(dx / 15, -1, 1) });
    tone.frequency.exponentialRampToValueAtTime(to, end);
    gain.gain.exponentialRampToValueAtTime(1e-4, end);
    tone.connect(gain).connect(pan).connect(audio.destination);
    tone.start();
    tone.stop(end);
  }
}

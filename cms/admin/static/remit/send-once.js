// A link or a code works once. After a double click, the browser would drop the answer that signs the person in.
(() => {
  let sentAt = -Infinity;
  document.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < 10_000) event.preventDefault();
    else sentAt = event.timeStamp;
  });
})();

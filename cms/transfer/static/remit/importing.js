// Says how far a preview or an import has come, while the browser waits for its page.
{
  const status = document.querySelector("[data-progress]");
  const form = status?.closest("form");
  const outlook = document.getElementById("outlook");
  let timer;

  async function ask() {
    const line = await fetch(status.dataset.progress).then((answer) => (answer.ok ? answer.json() : {}), () => ({}));
    if (line.progress) status.textContent = `${line.progress}…`;
  }

  form?.addEventListener("submit", (event) => {
    clearInterval(timer);
    status.textContent = "Working…";
    event.submitter?.after(status);
    if (outlook) outlook.hidden = true;
    timer = setInterval(ask, 1000);
  });

  // The back button can bring this page back as it was left.
  addEventListener("pageshow", () => {
    clearInterval(timer);
    if (status) status.textContent = "";
    if (outlook) outlook.hidden = false;
  });
}
